# Every list is declared here; each folder's fragment adds to it. Needs GNU make.
ACLOCAL_AMFLAGS = -I m4
AM_MAKEFLAGS = --no-print-directory
ARFLAGS = cr

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE=
AM_CFLAGS = -std=gnu11 $(WARN_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LIBRARIES =
EXTRA_PROGRAMS =
dist_man_MANS =
dist_bashcompletion_DATA =
noinst_HEADERS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
TESTS = $(RECORDER_TESTS)

# The tests that `make check-tools` leaves out.
RECORDER_TESTS =

# Suites for `make check-full`, which need large tools; in the form of TESTS.
FULL_TESTS =

include libprof/shared/local.am

## The recorder

# It is a program to automake: libtool would add the C library and start files.
recorderexecdir = $(libdir)
recorderexec_PROGRAMS =
src_libsoprof_so_SOURCES =
src_libsoprof_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE
src_libsoprof_so_CCASFLAGS = -fPIC
src_libsoprof_so_LDFLAGS = -shared -nostdlib -Wl,-z,noexecstack -fno-sanitize=all
src_libsoprof_so_LDADD = -lgcc

# Sanitizers, profiling and hardening need a C library, and -march would tie the one file to one CPU model.
# So of the user's flags the recorder gets only those for debug data, optimization, warnings and the toolchain.
comma = ,
toolchain_flags = --sysroot=% --target=% -B% -fuse-ld=%
recorder_flags = $(filter-out -Wl$(comma)% -Wp$(comma)% -Ofast, \
	$(filter -g% -O% -W% -I% -ffile-prefix-map=% -fdebug-prefix-map=% $(toolchain_flags),$(1)))
$(src_libsoprof_so_OBJECTS): override CFLAGS := $(call recorder_flags,$(CFLAGS))
$(src_libsoprof_so_OBJECTS): override CCASFLAGS := $(call recorder_flags,$(CCASFLAGS))
$(src_libsoprof_so_OBJECTS): override CPPFLAGS := $(call recorder_flags,$(CPPFLAGS))
src_libsoprof_so_LINK = $(CCLD) $(filter $(toolchain_flags),$(CFLAGS) $(LDFLAGS)) $(src_libsoprof_so_LDFLAGS) -o $@

if BUILD_RECORDER
recorderexec_PROGRAMS += src/libsoprof.so
include src/local.am
endif

# The loader finds the bare name in LD_AUDIT through its cache.
refresh_loader_cache = \
	if test -z "$(DESTDIR)" && $(LDCONFIG) -N -X -v 2>/dev/null | grep -q '^$(libdir):'; then \
		$(LDCONFIG) || echo "Run ldconfig as root, so that LD_AUDIT=libsoprof.so needs no path." >&2; \
	fi

install-exec-hook:
	@$(refresh_loader_cache)

uninstall-hook:
	@$(refresh_loader_cache)

## The library and the tools

LIBPROF_LIBS = libprof/libprof.a $(LIBDW_LIBS) $(LIBELF_LIBS) $(LIBIBERTY_LIBS) \
	$(ZLIB_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS) $(DL_LIBS) -lm -lpthread
libprof_libprof_a_SOURCES = $(shared_sources)

EXTRA_PROGRAMS += tools/soprof-report
tools_soprof_report_SOURCES =
nodist_tools_soprof_report_SOURCES =
tools_soprof_report_LDADD = $(LIBPROF_LIBS)

if BUILD_TOOLS
noinst_LIBRARIES += libprof/libprof.a
include libprof/util/local.am
include libprof/model/local.am
include libprof/elf/local.am
include libprof/derive/local.am
include libprof/read/local.am
include libprof/read/history/local.am
include libprof/read/legacy/local.am
include libprof/query/local.am
include tools/print/local.am
include tools/views/local.am
include tools/views/text/local.am
include tools/views/json/local.am
include tools/views/html/local.am
include tools/views/export/local.am
include tools/report/local.am
include tools/launcher/local.am
include tests/local.am
include bench/local.am
endif

## Tests

TEST_ENV = TOP_BUILDDIR='$(abs_top_builddir)' TOP_SRCDIR='$(abs_top_srcdir)' PYTHONDONTWRITEBYTECODE=1
run_tests = $(TEST_ENV) $(PYTHON) $(srcdir)/tests/driver.py

# In place of automake's harness, which counts files and not cases.
check-TESTS: $(check_PROGRAMS)
	@$(run_tests) $(TESTS)

# `all` runs a make of its own, which must not build the same archive at the same time.
test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

check-full: test-programs
	@$(run_tests) --timeout=1800 $(FULL_TESTS) $(TESTS)

# For builds with a sanitizer, which does not reach the recorder.
check-tools: test-programs
	@$(run_tests) $(filter-out $(RECORDER_TESTS),$(TESTS))

if BUILD_TOOLS
.PHONY: test-programs check-full check-tools
endif

clean-local:
	rm -rf test-logs

## The rest of a release

EXTRA_DIST += .ci .clang-format .clang-tidy .dockerignore .flake8 README.md bootstrap debian/changelog \
	debian/control debian/copyright debian/docs debian/examples debian/rules \
	debian/soprof.lintian-overrides debian/source debian/triggers docs examples
