# Opens the picture: `height` units of panels, under the title and the room that `legend` needs.

# Panels that would stand side by side are stacked in a narrow picture.
if (!exists("panel_count") && panel_columns > 1) { panel_count = panel_columns }
if (exists("panel_count")) {
    panel_columns = narrow ? 1 : least(panel_columns, panel_count)
    flexible_rows = ceil(real(panel_count) / panel_columns)
    height = panel_height * flexible_rows
}

device = count(devices) == 1 ? shorten(item(devices, 1), 50) : ""
has_two_lines = width < 880 && strlen(joined(subject, device)) * 7.8 > width - gap_left
heading = has_two_lines ? subject : joined(subject, device)
subheading = has_two_lines ? device : ""
key_top = subheading eq "" ? 30 : 44
key_columns = most(1, floor((narrow ? width : width - 90) \
    / (longest(legend) * letter + (narrow ? 50 : 62))))
key_rows = ceil(real(count(legend)) / key_columns)
next_top = key_top + 2 + key_rows * 18
next_column = rows_drawn = 0

# The first `flexible_rows` rows of panels grow or shrink to give the height that was asked for.
# With only a width, they shrink to keep a pleasant shape.
if (!exists("flexible_rows")) { flexible_rows = 1 }
usual = exists("panel_height") ? panel_height : 430
lowest = next_top + height - (is_list ? 0 : flexible_rows * most(usual - 160, 0))
if (height_in * units_per_in < lowest) {
    needed = ceil(10 * lowest / units_per_in) / 10.
    print sprintf("at this width it needs a height of %.1fin (%.1fcm, %dpx); ", needed, \
        needed * 2.54, ceil(needed * 96))."give --plot-size that height, or only a width"
    exit status 2
}
extra_height = known(height_in) \
    ? (height_in * units_per_in - next_top - height) / most(flexible_rows, 1) \
    : is_list ? 0 : least(0, 0.7 * width - usual)
height = either(height_in * units_per_in, next_top + height + flexible_rows * extra_height)
across(units) = real(units) / width
down(units) = 1 - real(units) / height

# A bare "svg", "png" or "pdf" sends the picture to standard output.
format = (".".picture)[strlen(picture) - 2:*]
is_svg = format eq ".svg"
zoom = (format eq ".png" ? dots_per_in : 96.) / units_per_in
pixels(units) = floor(units * zoom + 0.5)
if (is_svg) {
    set terminal svg size pixels(width), pixels(height) font "Helvetica,13" fontscale zoom \
        linewidth zoom noenhanced background "white"
    dot = 0.8 * zoom
}
if (format eq ".png") {
    set terminal pngcairo size pixels(width), pixels(height) font "Helvetica,13" \
        fontscale 0.75 * zoom linewidth zoom dashlength 1.6 noenhanced background "white"
    dot = zoom
}
if (format eq ".pdf") {
    set terminal pdfcairo size width / units_per_in, height / units_per_in font "Helvetica,13" \
        fontscale 0.5625 * zoom linewidth 1.4 * zoom dashlength 1.2 noenhanced background "white"
    dot = zoom
}
if (!exists("dot")) { exit error "the picture's name must end in .svg, .png or .pdf" }
if (strlen(picture) > 3) { set output plain_path(picture) }
set multiplot

set border 3 linecolor rgb grey
set tics nomirror out scale 0.6, 0.3 textcolor rgb ink
# The SVG terminal spaces text as if it had no `fontscale`, and generously.
key_zoom = is_svg ? zoom : 1
if (is_svg) { set xtics offset 0, 1 - 0.6 * zoom; set ytics offset 1 - 0.6 * zoom, 0 }
set bars 0
# An error bar blanks a disc of this size. 0 means gnuplot's default, and a far smaller size is
# written as scale(0.00), which librsvg refuses.
set pointintervalbox 0.01
set style textbox opaque noborder margins 0.5, 0.5
set style fill solid noborder
