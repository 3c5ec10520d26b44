# Starts the next panel, `panel_height` pixels high with its gaps, `panel_columns` to a row.
# The first one also carries the picture's title and legend.

unset label
unset arrow
unset object
unset logscale
unset key
set autoscale
set xtics autofreq
set ytics autofreq
set format xy "%g"
set grid xtics ytics back linetype 1 linecolor rgb faint

if (heading ne "") {
    set label heading at screen across(gap_left), down(16) font ",15" textcolor rgb ink
    if (key_rows > 0) {
        set key at screen across(gap_left - 8), down(30) top left vertical maxrows key_rows \
            Left reverse samplen 3 spacing (is_svg ? 0.92 : 1.15) \
            width (is_svg ? -0.2 * longest(legend) : 1) noautotitle textcolor rgb ink
    }
    heading = ""
}

panel_left = next_column * (width - 16) / panel_columns + gap_left
panel_right = (next_column + 1) * (width - 16) / panel_columns - 12
panel_top = next_top + gap_above
panel_bottom = next_top + panel_height - gap_below
set lmargin at screen across(panel_left)
set rmargin at screen across(panel_right)
set tmargin at screen down(panel_top)
set bmargin at screen down(panel_bottom)

next_column = (next_column + 1) % panel_columns
if (next_column == 0) { next_top = next_top + panel_height }
