AC_PREREQ([2.69])
AC_INIT([soprof], [0.1.0])
AC_CONFIG_SRCDIR([libprof/shared/format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects serial-tests tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PATH_PROG([LDCONFIG], [ldconfig], [:], [$PATH:/sbin:/usr/sbin])
AC_CHECK_PROGS([PYTHON], [python3], [python3])
AC_ARG_VAR([PYTHON], [Python 3.9 or later, for the tests and benchmarks])

AC_ARG_ENABLE([tools],
	[AS_HELP_STRING([--disable-tools], [build only the recorder, which needs nothing but a C compiler])],
	[], [enable_tools=yes])
AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [make compiler warnings errors])], [], [enable_werror=no])
AC_ARG_WITH([bash-completion-dir],
	[AS_HELP_STRING([--with-bash-completion-dir=DIR],
		[where completions go @<:@DATADIR/bash-completion/completions@:>@])],
	[bashcompletiondir=$withval], [bashcompletiondir='${datadir}/bash-completion/completions'])
AC_SUBST([bashcompletiondir])

WARN_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

SOPROF_RECORDER_ARCH
AS_IF([test -z "$ARCH" && test "$enable_tools" = no],
	[AC_MSG_ERROR([the recorder does not support $host, so --disable-tools leaves nothing to build])])

AS_IF([test "$enable_tools" = yes], [
	SOPROF_NEED_LIBRARY([LIBELF], [libelf.h], [elf], [elf_begin], [libelf-dev], [elfutils-libelf-devel])
	SOPROF_NEED_LIBRARY([LIBDW], [elfutils/libdw.h], [dw], [dwarf_begin_elf], [libdw-dev], [elfutils-devel])
	# Debian gives libiberty's headers a folder, and Fedora does not.
	AC_CHECK_HEADERS([libiberty/demangle.h], [demangle_h=libiberty/demangle.h], [demangle_h=demangle.h],
		[/* no other header */])
	SOPROF_NEED_LIBRARY([LIBIBERTY], [$demangle_h], [iberty], [cplus_demangle], [libiberty-dev], [binutils-devel])
	SOPROF_NEED_LIBRARY([ZLIB], [zlib.h], [z], [deflate], [zlib1g-dev], [zlib-devel])
	SOPROF_NEED_LIBRARY([LZMA], [lzma.h], [lzma], [lzma_code], [liblzma-dev], [xz-devel])
	SOPROF_NEED_LIBRARY([ZSTD], [zstd.h], [zstd], [ZSTD_compressStream2], [libzstd-dev], [libzstd-devel])
	SOPROF_REPORT_MISSING
	AC_CHECK_LIB([dl], [dlopen], [AC_SUBST([DL_LIBS], [-ldl])])
])
SOPROF_FIND_LIBRARY([CMOCKA], [setjmp.h], [cmocka], [_cmocka_run_group_tests])

AM_CONDITIONAL([BUILD_RECORDER], [test -n "$ARCH"])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" = yes])
AM_CONDITIONAL([ARCH_X86_64], [test "$ARCH" = x86_64])
AM_CONDITIONAL([ARCH_AARCH64], [test "$ARCH" = aarch64])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -z "$ARCH"],
	[AC_MSG_NOTICE([the recorder does not support $host: building the tools alone, which read profiles made elsewhere])],
	[test "$enable_tools" = no], [AC_MSG_NOTICE([building the $ARCH recorder alone])],
	[AC_MSG_NOTICE([building the $ARCH recorder and the tools])])
AS_IF([test "$enable_tools" = yes && test -z "$CMOCKA_LIBS"],
	[AC_MSG_NOTICE([make check needs cmocka: install libcmocka-dev and run configure again])])
