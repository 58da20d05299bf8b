#!/bin/sh
# Usage: embed.sh NAME FILE...
# Prints a C array called NAME that holds the files, one after the other, and a NUL.
set -eu
name=$1
shift
bytes=$(od -An -v -tu1 "$@")
printf 'const unsigned char %s[] = {\n' "$name"
printf '%s\n' "$bytes" | sed 's/ *\([0-9][0-9]*\)/\1,/g'
printf '0 };\n'
