# shellcheck shell=bash
# Turns compare's rounds into a table and a chart.

# summarize JOB SUBJECT... reads rows of "job subject round iops p99 cpu target replica". For each subject it prints
# the job, its name, and the median, least and greatest of each figure and then of the ratio to the first subject.
summarize() {
  awk -v job="$1" -v names="${*:2}" '
    function spread(subject, column,   sorted, n, i, x) {
      for (n = 1; n <= rounds; n++) {
        x = column == 9 ? value[subject, n, 4] / value[subjects[1], n, 4] : value[subject, n, column]
        for (i = n; i > 1 && sorted[i - 1] > x; i--) sorted[i] = sorted[i - 1]
        sorted[i] = x
      }
      return (sorted[int((rounds + 1) / 2)] + sorted[int(rounds / 2) + 1]) / 2 " " sorted[1] " " sorted[rounds]
    }
    { for (column = 4; column <= 8; column++) value[$2, $3, column] = $column + 0; rounds = $3 }
    END {
      count = split(names, subjects, " ")
      for (s = 1; s <= count; s++) {
        line = job " " subjects[s]
        for (column = 4; column <= 9; column++) line = line " " spread(subjects[s], column)
        print line
      }
    }'
}

print_table() {
  awk '
    function known(x, format) { return x ? sprintf(format, x) : "-" }
    BEGIN {
      row = "%-22s %-11s %7s %14s %6s %10s %7s %10s %7s %8s\n"
      printf row, "JOB", "SUBJECT", "IOPS", "RANGE", "RATIO", "RANGE", "P99 us", "CPU us/IO", "TARGET", "REPLICA"
    }
    {
      printf row, $1, $2, int($3), $4 "-" $5, known($18, "%.2f"), sprintf("%.2f-%.2f", $19, $20), known($6, "%d"),
        known($9, "%.1f"), known($12, "%.1f"), known($15, "%.1f")
    }'
}

# judge WHAT POOL_SIZE RESULT at-least|at-most TARGET NOTE prints a row for print_verdicts.
judge() {
  awk -v what="$1" -v pools="$2" -v result="$3" -v bound="$4" -v target="$5" -v note="$6" 'BEGIN {
    met = bound == "at-least" ? result >= target : result <= target
    printf "%s|%s|%.3f|%s %s|%s|%s\n", what, pools, result, bound == "at-least" ? ">=" : "<=", target, note,
      met ? "met" : "MISSED"
  }'
}

print_verdicts() {
  awk -F '|' '
    BEGIN { row = "%-54s %-5s %7s %-7s %-6s  %s\n"; printf "\n" row, "CASE", "POOLS", "RESULT", "TARGET", "", "NOTE" }
    { printf row, $1, $2, $3, $4, $6, $5 }'
}

# draw_chart OURS OLDER draws a bar for each ratio, with a line for its range. The arguments list the subjects of this
# build and of other commits. The raw disk is left out where it would dwarf the others.
draw_chart() {
  awk -v ours=" $1 " -v older=" $2 " '
    function text(x, words, more) { body = body sprintf("<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y + 12, more, words) }
    function draw() {
      if ($1 != job) { job = $1; y += 14; text(10, job ": times the speed of " $2, " font-weight=\"bold\""); y += 22 }
      text(left - 8, $2, " text-anchor=\"end\"")
      body = body sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"15\" fill=\"%s\"/>\n", left, y, $18 * scale,
        index(ours, " " $2 " ") ? "#3b82c4" : index(older, " " $2 " ") ? "#a9cbe8" : "#aaa")
      body = body sprintf("<path d=\"M%d %d.5H%d\" stroke=\"#222\"/>\n", left + $19 * scale, y + 7, left + $20 * scale)
      text(left + $20 * scale + 6, sprintf("%.2f", $18), "")
      y += 19
    }
    $2 != "disk" || $1 != previous { rows[++count] = $0; if ($20 > widest) widest = $20 }
    { previous = $1 }
    END {
      left = 110; bars = 400; scale = bars / widest; y = -4
      for (row = 1; row <= count; row++) { $0 = rows[row]; draw() }
      printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" font-size=\"13\">\n",
        left + bars + 50, y + 8
      printf "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n", body
    }'
}
