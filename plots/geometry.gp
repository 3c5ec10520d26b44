# The evidence for each property of the caches, one panel each. By hand:
#     gnuplot -c plots/geometry.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("geometry.gp")]
load folder."common.gp"

# property, its x axis, whether that is a logarithmic size, its y column, and its name in words
array plans[10] = [ \
    "l1-line           'Stride'         1 capacity_bytes 'L1 line'", \
    "l2-line           'Stride'         1 capacity_bytes 'L2 line'", \
    "l1-sector         'Offset (bytes)' 0 latency_cycles 'L1 sector'", \
    "l2-fetch          'Offset (bytes)' 0 latency_cycles 'An L2 miss fetches'", \
    "l2-sector         'Bytes written'  0 kept_share     'L2 sector'", \
    "l1-capacity       'Carve-out (%)'  0 capacity_bytes 'L1 capacity'", \
    "l2-usable-same    'Working set'    1 kept_share     'Usable L2 if all SMs read the same'", \
    "l2-usable-own     'Working set'    1 kept_share     'Usable L2 if each SM reads its own'", \
    "translation-reach 'Span'           1 latency_cycles 'Reach of address translation'", \
    "other             'Bytes'          0 latency_cycles"]
plan_of(name, i) = i == |plans| || word(plans[i], 1) eq name ? plans[i] : plan_of(name, i + 1)

x(row) = word(plan, 1) eq "l1-capacity" ? number("carveout_pct") : number("x_bytes")
y(row) = when(usable(row) && known(x(row)), word(plan, 4) eq "latency_cycles" ? latency(row) \
    : number(word(plan, 4)))
properties = empty
stats data using (plan = plan_of(text("property"), 1), \
    properties = add_if(known(y(row)), properties, text("property")), 0) nooutput
if (count(properties) == 0) { print "no row holds evidence"; exit status 5 }

do for [r = 1:run_count] { legend = add_if(run_count > 1, legend, run_name(r)) }
subject = "Cache geometry"
panel_count = count(properties)
panel_columns = 2
panel_height = 250
load canvas

array answers[run_count]
do for [p = 1:count(properties)] {
    load panel
    property = item(properties, p)
    plan = plan_of(property, 1)
    shown(row) = is("property", property) && known(y(row))
    series = empty
    size_low = size_high = low = high = NaN
    do for [r = 1:run_count] { answers[r] = NaN }
    stats data using (shown(row) ? (series = add(series, text("series")), \
        size_low = least(size_low, x(row)), size_high = most(size_high, x(row)), \
        low = least(low, y(row)), high = most(high, y(row)), \
        answers[place(runs, run(row))] = number("result_bytes"), 0) : 0) nooutput

    said = ""
    do for [r = 1:run_count] {
        said = said.(r > 1 ? " / " : "").(known(answers[r]) ? size_text(answers[r]) \
            : "inconclusive")
    }
    set label shorten((words(plan) > 4 ? word(plan, 5) : property).": ".said, 62) @caption
    set label word(plan, 2) @x_label
    if (word(plan, 3) eq "1" && size_low > 0) {
        load size_axis
    } else {
        set xrange [0:most(size_high, 1) * 1.03]
        if (property ne "l1-capacity") {
            set xtics 2 ** ceil(log(most(size_high, 8) / 8.) / log(2))
        }
    }

    scale = word(plan, 4) ne "capacity_bytes" ? 1. : high >= 2 ** 21 ? 2. ** 20 : 2. ** 10
    quantity = scale > 1 ? "Capacity (".(scale > 1024 ? "MiB" : "KiB").")" \
        : word(plan, 4) eq "kept_share" ? "Share kept in L2" : latency_label
    set label quantity @y_label
    # A step of a few percent is the finding in translation, so that axis does not start at 0.
    bottom = property eq "translation-reach" ? low - most(high - low, low * 0.05) * 0.3 : 0
    top = high > bottom ? high + (high - bottom) * 0.1 : bottom + 1
    set yrange [bottom / scale:top / scale]
    set ytics nice_step((top - bottom) / scale / 5)
    if (count(series) > 1) {
        do for [s = 1:count(series)] {
            set label shorten(item(series, s), 24) at graph 0.05, 1 offset 0.6, -s + 0.3 front \
                font ",11" textcolor rgb ink
            set label "" at screen across(panel_left + 14), down(panel_top + 15.5 * s - 4) front \
                point pointtype mark(s) pointsize dot * 0.6 linecolor rgb (run_count > 1 ? ink \
                : colour(s))
        }
    }
    plot for [r = 1:run_count] for [s = 1:count(series)] data \
        using (x(row)):(when(shown(row) && of_run(r) && is("series", item(series, s)), \
        y(row) / scale)) \
        smooth unique with linespoints linewidth 1.4 dashtype dash(s) pointtype mark(s) \
        pointsize dot * 0.45 \
        linecolor rgb colour(run_count > 1 ? r : s) title s == 1 ? run_name(r) : ""
}
unset multiplot
