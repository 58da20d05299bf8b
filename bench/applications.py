"""Programs of further kinds, which soprof was not tuned on: each keeps its work in shared libraries."""

from __future__ import annotations

from pathlib import Path

from workloads import Inputs, Workload, installed, needed_library


def write_tcl(path: Path, scale: float) -> None:
    path.write_text(f"""\
proc main {{}} {{
    for {{set i 0}} {{$i < {int(500000 * scale)}}} {{incr i}} {{
        set word [format %x [expr {{$i * 7919 % 100003}}]]
        dict lappend groups [join [lsort [split $word {{}}]] {{}}] [string map {{a _ e _}} $word]
    }}
    puts [dict size $groups]
}}
main
""")


def write_r(path: Path, scale: float) -> None:
    path.write_text(f"""\
set.seed(1)
n <- {int(100000 * scale)}
d <- data.frame(g = factor(sample(200, n, TRUE)), x = rnorm(n))
d$y <- rbinom(n, 1, plogis(d$x))
print(coef(glm(y ~ x, binomial, d)))
print(sum(aggregate(x ~ g, d, median)$x))
print(sd(replicate(n / 20, mean(sample(d$x, 100)))))
""")


def write_postscript(path: Path, scale: float) -> None:
    path.write_text(f"""\
%!PS
/Times-Roman findfont 14 scalefont setfont
1 1 {int(1500 * scale)} {{
    /i exch def
    i 7 mod 7 div i 11 mod 11 div i 13 mod 13 div setrgbcolor
    newpath i 37 mul 600 mod i 53 mul 780 mod i 40 mod 5 add 0 360 arc stroke
    i 71 mul 500 mod i 29 mul 780 mod moveto (shared libraries) true charpath fill
}} for
showpage
""")


def tcl(inputs: Inputs) -> Workload:
    program = installed("tclsh")
    return Workload(needed_library(program, "libtcl[0-9.]+"), [program, inputs.file("words.tcl", write_tcl)])


def r(inputs: Inputs) -> Workload:
    return Workload("libR.so", [installed("Rscript"), inputs.file("model.R", write_r)], {"OPENBLAS_NUM_THREADS": "1"})


def ghostscript(inputs: Inputs) -> Workload:
    program = installed("gs")
    options = "-q -dBATCH -dNOPAUSE -sDEVICE=png16m -r200 -dGraphicsAlphaBits=4 -o out.png"
    return Workload(needed_library(program, "libgs"),
                    [program, *options.split(), inputs.file("circles.ps", write_postscript)])


def imagemagick(inputs: Inputs) -> Workload:
    program = installed("convert")
    steps = f"logo: -resize {int(300 * inputs.scale ** 0.5)}% -blur 0x2 -rotate 10 -modulate 100,120 out.jpg"
    return Workload(needed_library(program, r"libMagickCore[-.\w]+?"), [program, *steps.split()],
                    {"OMP_NUM_THREADS": "1"})


ALL = {"tcl": tcl, "R": r, "ghostscript": ghostscript, "imagemagick": imagemagick}
