# SOPROF_RECORDER_ARCH
# Sets ARCH to the folder of src/arch/ that serves the compiler's target, or to nothing. It asks the
# compiler, not the host triplet, which does not show -m32, x32 or the byte order.
AC_DEFUN([SOPROF_RECORDER_ARCH], [
	AC_CACHE_CHECK([for the recorder's CPU], [soprof_cv_arch], [
		soprof_cv_arch=none
		for soprof_cpu in x86_64 aarch64; do
			AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __linux__ || !defined __${soprof_cpu}__ || !defined __LP64__ || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error another target
#endif
int supported;
			]])], [soprof_cv_arch=$soprof_cpu])
		done])
	AS_IF([test "$soprof_cv_arch" = none], [ARCH=], [ARCH=$soprof_cv_arch])
	AC_SUBST([ARCH])
])
