package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/orieldb/oriel/bench/internal/workload"
)

// The report is a Markdown table of seconds, so that it can go into the docs as it is.

func printHeader(contenders []*contender) {
	fmt.Printf("\n| %-20s | %10s | %10s |", "query", "Oriel cold", "Oriel")
	for _, c := range contenders[1:] {
		fmt.Printf(" %10s | %6s |", c.name, "ratio")
	}
	if len(contenders) == 1 {
		fmt.Print(" answer |\n|---|--:|--:|--:|\n")
		return
	}
	fmt.Printf("\n|%s|-----------:|-----------:|%s\n", strings.Repeat("-", 22), strings.Repeat("-----------:|-------:|", len(contenders)-1))
}

func printRow(q workload.Query, i int, contenders []*contender) {
	ours := contenders[0].timings[i]
	fmt.Printf("| %-20s | %10.3f | %10.3f |", q.Name, ours.cold, ours.warm)
	for _, c := range contenders[1:] {
		if theirs := c.timings[i].warm; math.IsNaN(theirs) {
			fmt.Printf(" %10s | %6s |", "no answer", "")
		} else {
			fmt.Printf(" %10.3f | %6.1f |", theirs, theirs/ours.warm)
		}
	}
	if len(contenders) == 1 { // With nothing to check it against, it is left to the reader.
		fmt.Printf(" %.10g |", ours.answer)
	}
	fmt.Println()
}

func speedUps(ours, theirs *contender) []float64 {
	ratios := make([]float64, len(ours.timings))
	for i, t := range ours.timings {
		ratios[i] = theirs.timings[i].warm / t.warm
	}
	return ratios
}

func printSummary(contenders []*contender) {
	fmt.Println()
	for _, c := range contenders[1:] {
		if ratios := slices.DeleteFunc(speedUps(contenders[0], c), math.IsNaN); len(ratios) > 0 {
			fmt.Printf("Over %s on %d threads: median %.1f times, least %.1f times\n", c.name, *threads, workload.Median(ratios), slices.Min(ratios))
		}
	}
}

// chart draws a bar for each speed-up, on a logarithmic scale that starts where the speeds are equal.
func chart(queries []workload.Query, ratios []float64) []byte {
	const width, left, top, pitch = 720, 150, 50, 22
	low, high := min(math.Floor(math.Log2(slices.Min(ratios))), 0), max(math.Ceil(math.Log2(slices.Max(ratios))), 1)
	x := func(ratio float64) float64 { return left + (math.Log2(ratio)-low)/(high-low)*(width-left-50) }
	bottom := top + pitch*len(queries)

	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="24" font-size="15">Times as fast as DuckDB: %d rows, %d threads, median %.1f</text>
`, width, bottom+30, left, *rows, *threads, workload.Median(ratios))
	for tick := math.Exp2(low); tick <= math.Exp2(high); tick *= 2 {
		svg = fmt.Appendf(svg, `<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%[1].1f" y="%[4]d" text-anchor="middle">%g</text>`+"\n",
			x(tick), top-6, bottom, bottom+16, tick)
	}
	for i, q := range queries {
		y, from, to := top+pitch*i, min(x(1), x(ratios[i])), max(x(1), x(ratios[i]))
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+12, html.EscapeString(q.Name))
		svg = fmt.Appendf(svg, `<rect x="%.1f" y="%d" width="%.1f" height="16" fill="#2a6f97"/>`, from, y, to-from)
		svg = fmt.Appendf(svg, `<text x="%.1f" y="%d">%.1f</text>`+"\n", to+5, y+12, ratios[i])
	}
	return append(svg, "</svg>\n"...)
}
