# The latency and the capacity of each level, as bars. By hand:
#     gnuplot -c plots/levels.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("levels.gp")]
load folder."common.gp"

bar(row) = joined(run_count > 1 ? run(row) : "", text("mode"))
bars = levels = empty
high = size_low = size_high = NaN
# A level that earlier curves lack goes after the one before it in its own curve: L3 before DRAM.
previous_bar = previous = ""
cut = 0
insert(list, s) = holds(list, s) ? list : (cut = previous eq "" || bar(row) ne previous_bar ? 1 \
    : strstrt(list, ",".previous.",") + strlen(previous) + 1, list[1:cut].s.list[cut:*])
stats data using (bars = add(bars, bar(row)), levels = insert(levels, text("level")), \
    previous = text("level"), previous_bar = bar(row), \
    high = most(high, latency(row)), size_low = least(size_low, number("fits_bytes")), \
    size_high = most(most(size_high, number("fits_bytes")), number("halfway_bytes")), 0) nooutput
if (!known(high)) { print "no row has a latency in ".unit; exit status 5 }

bar_name(i) = count(bars) > 1 ? shorten(item(bars, i), 80) : ""
do for [i = 1:count(bars)] { legend = add_if(bar_name(i) ne "", legend, bar_name(i)) }
thickness = 1. / (count(bars) + 0.8)
y(row) = place(levels, text("level")) + (place(bars, bar(row)) - (count(bars) + 1) / 2.) * thickness
subject = "Levels of the memory hierarchy"
height = panel_height = 70 + count(levels) * (count(bars) + 0.8) * 18
panel_columns = known(size_low) ? 2 : 1
load canvas

gap_above = 14
gap_left = 100

rows_axis = 'set yrange [count(levels) + 0.5:0.5]; set grid noytics; set ytics (); \
    set for [i = 1:count(levels)] ytics add (literal(shorten(item(levels, i), 12)) i)'
load panel
@rows_axis
set xrange [0:high * 1.15]
set label latency_label @x_label
plot for [i = 1:count(bars)] data using (when(bar(row) eq item(bars, i), latency(row) / 2)) \
    :(y(row)) \
        :(latency(row) / 2):(thickness * 0.45) with boxxyerror linecolor rgb colour(i) \
        title bar_name(i), \
    data using (latency(row)):(y(row)):(figure(latency(row))) with labels left offset 0.5, 0 \
        textcolor rgb ink

if (known(size_low)) {
    load panel
    size_low = size_low / 4
    size_high = size_high * 4 * (size_high / size_low) ** 0.15
    load size_axis
    @rows_axis
    set label (narrow ? "Fits (dot); half-way (line)" \
        : "Fits (dot); half-way to the next level (line)") @x_label
    bar_colour(row) = colour(place(bars, bar(row)))
    plot data using (number("fits_bytes")):(y(row)) \
        :(number("halfway_bytes") - number("fits_bytes")):(0) \
            :(bar_colour(row)) with vectors nohead linewidth 2 linecolor rgb variable, \
        data using (number("fits_bytes")):(y(row)):(bar_colour(row)) with points pointtype 7 \
            pointsize dot * 0.8 linecolor rgb variable, \
        data using (when(!is("fits_bytes", ""), either(number("halfway_bytes"), \
            number("fits_bytes")))):(y(row)) \
            :(size_text(number("fits_bytes"))) with labels left offset 1, 0 textcolor rgb ink
}
unset multiplot
