# Starts the next panel, `panel_height` units high with its gaps, `panel_columns` to a row.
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
    heading_left = narrow ? 8 : gap_left
    set label heading at screen across(heading_left), down(16) font (narrow ? ",13" : ",15") \
        textcolor rgb ink
    set label subheading at screen across(heading_left), down(32) textcolor rgb ink
    if (key_rows > 0) {
        set key at screen across(heading_left - 8), down(key_top) top left vertical \
            maxrows key_rows Left reverse samplen (narrow ? 2 : 3) * key_zoom \
            spacing (is_svg ? 0.92 * zoom : 1.15) \
            width (is_svg ? ((narrow ? 0.7 : 0.8) * zoom - 1) * longest(legend) : !narrow) \
            noautotitle textcolor rgb ink
    }
    heading = ""
}

row_height = panel_height + (rows_drawn < flexible_rows ? extra_height : 0)
column_width = (width - 16) / panel_columns
panel_left = next_column * column_width + gap_left
panel_right = (next_column + 1) * column_width - 12
panel_top = next_top + gap_above
panel_bottom = next_top + row_height - gap_below
set lmargin at screen across(panel_left)
set rmargin at screen across(panel_right)
set tmargin at screen down(panel_top)
set bmargin at screen down(panel_bottom)

next_column = (next_column + 1) % panel_columns
if (next_column == 0) { next_top = next_top + row_height; rows_drawn = rows_drawn + 1 }
