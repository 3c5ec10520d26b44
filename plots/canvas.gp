# Opens the picture: `height` pixels of panels, under the title and the room that `legend` needs.

key_columns = most(1, floor((width - 90) / (longest(legend) * letter + 62)))
key_rows = ceil(real(count(legend)) / key_columns)
next_top = 32 + key_rows * 18
height = height + next_top
next_column = 0
across(pixels) = real(pixels) / width
down(pixels) = 1 - real(pixels) / height

# A bare "svg", "png" or "pdf" sends the picture to standard output.
format = (".".picture)[strlen(picture) - 2:*]
is_svg = format eq ".svg"
if (is_svg) {
    set terminal svg size width, height font "Helvetica,13" noenhanced background "white"
    dot = 0.8
}
if (format eq ".png") {
    set terminal pngcairo size 2 * width, 2 * height font "Helvetica,13" fontscale 1.5 \
        linewidth 2 dashlength 1.6 noenhanced background "white"
    dot = 2.0
}
if (format eq ".pdf") {
    set terminal pdfcairo size width / 96., height / 96. font "Helvetica,13" fontscale 0.5625 \
        linewidth 1.4 dashlength 1.2 noenhanced background "white"
    dot = 1.0
}
if (!exists("dot")) { exit error "the picture's name must end in .svg, .png or .pdf" }
if (strlen(picture) > 3) { set output plain_path(picture) }
set multiplot

set border 3 linecolor rgb grey
set tics nomirror out scale 0.6, 0.3 textcolor rgb ink
if (is_svg) { set xtics offset 0, 0.4; set ytics offset 0.4, 0 }
set bars 0
set style textbox opaque noborder margins 0.5, 0.5
set style fill solid noborder
heading = joined(subject, count(devices) == 1 ? shorten(item(devices, 1), 50) : "")
