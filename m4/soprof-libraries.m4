# SOPROF_FIND_LIBRARY(VARIABLE, HEADER, LIBRARY, FUNCTION)
# Sets VARIABLE_LIBS to -lLIBRARY if the header and the library are both there, else to nothing.
AC_DEFUN([SOPROF_FIND_LIBRARY], [
	$1_LIBS=
	AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$3], [$4], [$1_LIBS=-l$3])], [], [/* no other header */])
	AC_SUBST([$1_LIBS])
])

# SOPROF_NEED_LIBRARY(VARIABLE, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# The same, and notes the packages of a missing one for SOPROF_REPORT_MISSING.
AC_DEFUN([SOPROF_NEED_LIBRARY], [
	SOPROF_FIND_LIBRARY([$1], [$2], [$3], [$4])
	AS_IF([test -z "$$1_LIBS"], [soprof_missing="$soprof_missing $5" soprof_missing_rpms="$soprof_missing_rpms $6"])
])

# SOPROF_REPORT_MISSING
# Stops with every missing package at once, so that one installation is enough.
AC_DEFUN([SOPROF_REPORT_MISSING], [
	AS_IF([test -n "$soprof_missing"], [AC_MSG_ERROR([the tools need libraries that are not installed.
On Debian or Ubuntu:  apt-get install$soprof_missing
On Fedora or RHEL:    dnf install$soprof_missing_rpms
To build only the recorder, which needs none of them, pass --disable-tools.])])
])
