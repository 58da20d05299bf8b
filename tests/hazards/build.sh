# shellcheck shell=sh
# Sourced by each case's build script, which runs in an empty folder with SRC naming the case's own.
# CC, CXX and CASE_FLAGS choose the compilers and add flags to every command.
set -e

# skip REASON: this machine cannot run the case.
skip() {
	echo "$1" >&2
	exit 77
}

# need_cpu CPU: for another CPU, builds the case's twin in the folder of that name instead.
need_cpu() {
	cpu=$(${CC:-cc} -dumpmachine)
	cpu=${cpu%%-*}
	[ "$cpu" != "$1" ] || return 0
	[ -e "$SRC/$cpu/build" ] || skip "written for $1"
	# shellcheck source=/dev/null
	. "$SRC/$cpu/build"
	exit
}

need_cpu_feature() {
	grep -qw "$1" /proc/cpuinfo || skip "this CPU has no $1"
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

# need_program NAME: one of the host's programs, which cannot look into an emulated process.
need_program() {
	[ -z "$EMULATOR" ] || skip "$1 would see the emulator, not the program"
	command -v "$1" >/dev/null || skip "needs $1"
}

# need_library FILE PACKAGE
need_library() {
	[ -e "$(${CC:-cc} -print-file-name="$1")" ] || skip "needs $1, from $2"
}

# compile OUTPUT SOURCE [FLAG...]
compile() {
	output=$1 source=$SRC/$2
	shift 2
	case $source in
	*.cc) compiler=${CXX:-c++} ;;
	*) compiler=${CC:-cc} ;;
	esac
	# shellcheck disable=SC2086 # both may hold several words
	$compiler -O2 -g $CASE_FLAGS -DHERE="\"$PWD/\"" -o "$output" "$source" "$@"
}

# module OUTPUT SOURCE [FLAG...]: a shared object with no soname.
module() {
	compile "$@" -fPIC -shared
}

# library SONAME SOURCE [FLAG...]
library() {
	module "$@" -Wl,-soname,"$1"
}

# program SOURCE [FLAG...]: builds ./main.
program() {
	compile main "$@" -Wl,-rpath,"\$ORIGIN" -L.
}

# need_sound_dlmopen: before glibc 2.32 dlmopen crashes in the loader under any auditor. Red Hat's 2.28 is mended.
need_sound_dlmopen() {
	minor=$(echo __GLIBC_MINOR__ | ${CC:-cc} -E -P -include features.h - | tail -n 1)
	[ "$minor" -gt 31 ] || [ "$minor" = 28 ] || skip "glibc 2.$minor crashes in dlmopen under any auditor"
}
