# The time from each SM to each other as a heat map, with the SMs of a group side by side. By hand:
#     gnuplot -c plots/handoff.gp RESULT.csv OUT.svg [cycles|ns]

data = ARG1; picture = ARG2; unit = ARG3
folder = ARG0[1:strlen(ARG0) - strlen("handoff.gp")]
# gnuplot searches its variables in order at every assignment, so the busiest come first.
i = t = key = size = low = high = row_count = cell = group_at = 0
row_map = row_x = row_y = row_time = row_x_group = row_y_group = 0
load folder."common.gp"

# A map has thousands of rows, so they are read once, into arrays, and by the places of their columns.
# What names a map is looked at only where it changes.
at(name) = holds(header, name) ? place(header, name) : 0
run_at = at(holds(header, "run") ? "run" : "run_id"); uuid_at = at("uuid")
memory_at = at("memory"); mode_at = at("mode"); status_at = at("status")
x_at = at("sm_rank"); y_at = at("peer_rank"); x_group_at = at("sm_group"); y_group_at = at("peer_group")
time_at = at("latency_".unit)
if (x_at * y_at == 0) { print "the rows do not say where the SMs stand"; exit status 5 }
word_at(i) = i ? strcol(i) : ""
number_at(i) = word_at(i) eq "" ? NaN : real(strcol(i))
map_of(row) = joined(run_count > 1 ? run(row) : "", joined(text("memory"), text("mode")))
rows = STATS_records
array row_map[rows]
array row_x[rows]
array row_y[rows]
array row_time[rows]
array row_x_group[rows]
array row_y_group[rows]
maps = empty
last_key = ","
row_count = size = m = 0
stats data using (key = word_at(run_at).word_at(uuid_at).word_at(memory_at).word_at(mode_at), \
    key eq last_key ? 0 : (maps = add(maps, map_of(row)), m = place(maps, map_of(row)), \
    size = most(size, number("sm_count")), last_key = key, 0), \
    i = row_count = row_count + 1, row_map[i] = m, \
    row_time[i] = word_at(status_at) eq "disturbed" ? NaN : number_at(time_at), \
    row_x[i] = number_at(x_at), row_y[i] = number_at(y_at), \
    row_x_group[i] = number_at(x_group_at), row_y_group[i] = number_at(y_group_at), \
    size = row_x[i] >= size ? row_x[i] + 1 : size, size = row_y[i] >= size ? row_y[i] + 1 : size, \
    0) nooutput
if (!(size >= 2 && size <= 1024)) { print "the rows have no usable ranks of SMs"; exit status 5 }
size = int(size)

subject = "From SM to SM, one way"
panel_count = count(maps)
panel_columns = 2
panel_height = narrow ? least(width, 500) - 60 : panel_count > 1 ? 370 : 620
gap_left = 50
load canvas

set palette defined (0 "#F3E55C", 1 "#7AD151", 2 "#22A884", 3 "#2A788E", 4 "#414487", 5 "#440154")
# A pair without a time must keep its place in the image.
unset datafile
set datafile nofpe_trap
array cell[size * size]
array group_at[size + 1]
note_pair(i, x, y) = (cell[y * size + x + 1] = cell[x * size + y + 1] = t = row_time[i], \
    group_at[x + 1] = row_x_group[i], group_at[y + 1] = row_y_group[i], \
    low = t == t && !(low <= t) ? t : low, high = t == t && !(high >= t) ? t : high, 1)
do for [p = 1:count(maps)] {
    load panel
    low = high = NaN
    # A sum is many times faster than a loop.
    done = (sum [i = 1:|cell|] (cell[i] = NaN, 1)) + (sum [i = 1:size + 1] (group_at[i] = NaN, 1))
    done = sum [i = 1:row_count] (row_map[i] == p && row_x[i] + row_y[i] > 0 \
        ? note_pair(i, int(row_x[i]), int(row_y[i])) : 0)
    set label fit(item(maps, p), panel_right - panel_left) @caption
    side = least(panel_right - panel_left - 80, panel_bottom - panel_top)
    panel_right = panel_left + side
    panel_bottom = panel_top + side
    set rmargin at screen across(panel_right)
    set bmargin at screen down(panel_bottom)
    set colorbox user origin across(panel_right + 10), down(panel_bottom) \
        size across(12), 1 - down(side) noborder
    set label latency_label at screen across(panel_right + 76), graph 0.5 center rotate by 90 \
        textcolor rgb ink
    # The range is never so narrow that a cycle's scatter fills it.
    margin = known(low) ? most(0.1 * high - (high - low), 0) / 2 : 0
    set cbrange [either(low, 0) - margin:either(high, 1) + margin]
    set cbtics nice_step((either(high - low, 1) + 2 * margin) / 6)
    set xrange [-0.5:size - 0.5]
    set yrange [size - 0.5:-0.5]
    unset grid
    set border 15
    set xtics ()
    set ytics ()
    first = has_groups = 0
    do for [i = 1:size] {
        if (group_at[i + 1] == group_at[i]) { continue }
        if (known(group_at[i]) && (i - first) * side / size > 13) {
            set xtics add (figure(group_at[i]) (first + i - 1) / 2.)
            set ytics add (figure(group_at[i]) (first + i - 1) / 2.)
        }
        has_groups = has_groups || known(group_at[i])
        first = i
    }
    set label (has_groups ? "SMs, by group" : "SMs, by number").(count(maps) > 1 || narrow ? "" \
        : "; a white pair has no time") @x_label
    plot cell using (int($0) % size):(int($0) / size):2 with image
}
unset multiplot
