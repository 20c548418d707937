#!/bin/sh
# Stands before gcc and clang while a Makefile runs, under their names.
#
# The grader's flags come first, so that the Makefile's win. Only sanitizers are switched off: they
# need terabytes of addresses. If MISSRATE_OBJECT is set, then whatever is linked into
# MISSRATE_PROGRAM is also gathered into that object file, which the grader links with its guard.
compiler=${0##*/}
PATH=${PATH#*:}
case $compiler in
clang*) first=$MISSRATE_CLANG_FLAGS ;;
*) first=$MISSRATE_GCC_FLAGS ;;
esac
"$compiler" $first "$@" -fno-sanitize=all $MISSRATE_LAST_FLAGS || exit
[ -n "$MISSRATE_OBJECT" ] || exit 0

output=a.out previous=
for word; do
    shift
    case $previous:$word in
    *:-c | *:-S | *:-E | *:-M | *:-MM | *:-shared) exit 0 ;;
    -o:*) output=$word ;;
    *:-o | *:-l[cm] | *:-lpthread | *:-lrt | *:-ldl | *:-lstdc++ | *:-lgomp) ;;
    *:-s | *:-static* | *:-pie | *:-rdynamic | *:-Wl,*) ;;
    *:-o*) output=${word#-o} ;;
    *) set -- "$@" "$word" ;;
    esac
    previous=$word
done
[ "${output##*/}" = "$MISSRATE_PROGRAM" ] || exit 0
exec "$compiler" $first "$@" -fno-sanitize=all $MISSRATE_LAST_FLAGS -w -r -nostdlib -o "$MISSRATE_OBJECT"
