# Loaded first by every script: reads the arguments and defines columns, lists and styles.
# The scripts need gnuplot 5.4. Names from the data are only ever string values, never commands.

if (data eq "" || picture eq "") {
    exit error "give RESULT.csv, OUT.svg|png|pdf and optionally cycles|ns"
}
# A name that starts with < or | would be run as a command.
plain_path(path) = path[1:1] eq "/" ? path : "./".path
data = plain_path(data)
canvas = folder."canvas.gp"
panel = folder."panel.gp"
size_axis = folder."size_axis.gp"
set encoding utf8

# Numbers. What is unknown is NaN, and least() and most() pass over it.
known(x) = x == x
least(a, b) = known(b) && !(a <= b) ? b : a
most(a, b) = known(b) && !(a >= b) ? b : a
either(a, b) = known(a) ? a : b
when(condition, x) = condition ? x : NaN
# For marks that a result may lack: a plot of nothing but NaN draws a warning.
only(condition, x) = condition && known(x) ? x : 1e30
figure(x) = !known(x) ? "" : sprintf(abs(x) >= 100 ? "%.0f" : "%.3g", real(x))
decade(x) = 10. ** floor(log10(x))
nice_step(x) = decade(x) * (x > 5 * decade(x) ? 10 : x > 2 * decade(x) ? 5 : x > decade(x) ? 2 : 1)
scaled_size(x, i) = x >= 1023.5 && i < 5 ? scaled_size(x / 1024., i + 1) \
    : figure(x)." ".word("B KiB MiB GiB TiB", i)
size_text(bytes) = scaled_size(bytes, 1)

# Lists of distinct words, as ",one,two,". No field of a result holds a comma.
empty = ","
holds(list, s) = strstrt(list, ",".s.",") > 0
add(list, s) = holds(list, s) ? list : list.s.","
add_if(condition, list, s) = condition ? add(list, s) : list
rest(list) = list[strstrt(list[2:*], ",") + 1:*]
count(list) = strlen(list) < 2 ? 0 : 1 + count(rest(list))
item(list, i) = i > 1 ? item(rest(list), i - 1) : list[2:strstrt(list[2:*], ",")]
place(list, s) = count(list[1:strstrt(list, ",".s.",")]) + 1
longest(list) = strlen(list) < 2 ? 0 : most(strlen(item(list, 1)), longest(rest(list)))
joined(a, b) = a eq "" ? b : b eq "" ? a : a." · ".b
shorten(s, n) = strlen(s) > n ? s[1:n / 2 - 1]."…".s[strlen(s) - n / 2 + 1:*] : s
# The label of a tick is a format, so a % in it must be doubled.
literal(s) = strstrt(s, "%") ? s[1:strstrt(s, "%")]."%".literal(s[strstrt(s, "%") + 1:*]) : s

# Columns, by name. A missing column reads as empty.
set datafile commentschars ""
set datafile separator "\n"
stats data every ::0::0 using (header = ",".strcol(1).",", 0) nooutput
# For an empty last field, strcol() returns what an earlier line left behind. l2chase adds a last
# column that is never empty, and a file that is given by hand gets one here.
if (!holds(header, "plot_end")) {
    set table $rows
    plot data using (strcol(1).",plot_end") with table
    unset table
    data = "$rows"
}
set datafile separator ","
set datafile columnheaders
set datafile missing NaN
# Otherwise gnuplot makes system calls for every value that it reads.
set datafile nofpe_trap
text(name) = holds(header, name) ? strcol(name) : ""
is(name, s) = text(name) eq s
as_number(s) = s eq "" ? NaN : real(s)
number(name) = as_number(text(name))

# The present row. l2chase adds the column `run`, which says only what tells the runs apart.
row = 0
run(row) = holds(header, "run") ? text("run") \
    : is("kind", "compare") ? text("run_id") : joined(joined(text("device"), text("memory")), \
    text("run_id"))
usable(row) = !is("status", "disturbed")
flagged(row) = is("status", "noisy") || is("status", "drifted")
noisy = "noisy or drifted"
disturbed = "disturbed: left out"
in_unit(cycles, ns) = unit eq "ns" ? either(ns, cycles * 1000. / number("clock_mhz")) : cycles
latency(row) = when(usable(row), in_unit(number("latency_cycles"), number("latency_ns")))
interval(value, name) = value * either(number(name), 0) / 100.

# Scripts lay a picture out in units in which text is 13 high. At the usual size these are the
# pixels of the SVG. With --plot-size a unit is 8/13 of a point, so that text has 8 points, unless
# the picture would then be narrower than 380 units or wider than 880.
stats data every ::0::0 using (kind = text("kind"), width_in = number("plot_width_in"), \
    height_in = number("plot_height_in"), dots_per_in = either(number("plot_dots_per_in"), 192), \
    0) nooutput
height_in = when(height_in > 0, height_in)
units_per_in = !known(width_in) ? 96. \
    : most(380 / width_in, least(117., most(880 / width_in, 500 / height_in)))
width = either(width_in * units_per_in, 880)
narrow = width < 640
letter = narrow ? 6.4 : 7.4
fit(s, units) = shorten(s, int(units / 6.2))

runs = devices = empty
with_cycles = 0
stats data using (runs = add(runs, run(row)), devices = add(devices, text("device")), \
    with_cycles = with_cycles || known(number("latency_cycles")), 0) nooutput
if (unit eq "") { unit = with_cycles ? "cycles" : "ns" }
latency_label = "Latency (".unit.")"
run_count = count(runs)
array run_key[run_count]
do for [r = 1:run_count] { run_key[r] = item(runs, r) }
of_run(r) = run_count == 1 || run(row) eq run_key[r]
run_name(r) = run_count == 1 ? "" : fit(run_key[r], least(width - 70, 500))

# The colours of Okabe and Ito, which stay distinct with every common colour blindness.
array colours[7] = [0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x000000]
colour(i) = colours[(i - 1) % 7 + 1]
mark(i) = int(word("7 5 9 13 11 15", (i - 1) % 6 + 1))
ink = 0x222222
grey = 0x777777
faint = 0xE4E4E4
set dashtype 2 (5, 4)
set dashtype 3 (2, 3)
set dashtype 4 (8, 3, 1, 3)
set dashtype 5 (12, 4)
dash(i) = (i - 1) % 5 + 1

# A script sets `height`, `subject` and `legend`, and then loads `canvas`. If it has several panels
# of one height, it sets `panel_count` and `panel_height` in place of `height`.
gap_above = 30
gap_below = 52
gap_left = 76
panel_columns = 1
# A list has a line for each entry, and so cannot be made lower, as a chart can.
is_list = kind eq "levels" || kind eq "compare"
legend = empty
listed(s) = holds(legend, s) ? s : ""
# Axes are labelled at fixed places, since each terminal has its own idea of a letter's size.
x_label = "at graph 0.5, screen down(panel_bottom + 38) center textcolor rgb ink"
y_label = "at screen across(panel_left - (narrow ? 66 : 62)), graph 0.5 center rotate by 90 \
    textcolor rgb ink"
caption = "at screen across(narrow ? 8 : panel_left), down(panel_top - 13) textcolor rgb ink"
