package spark

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/orieldb/oriel/cluster"
)

// statementOf returns the query that runs the stages of a job. The names of the files are made of letters,
// digits and hyphens. Spark puts them in a folder of the session, whose name only the executor knows.
func statementOf(graph []cluster.Vertex, program, job string) string {
	const lines = `ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'`
	// Sleeping fails in a thread that was interrupted, as that of a cancelled task is.
	isBlock := fmt.Sprintf(
		"CASE WHEN route = %d THEN reflect('java.lang.Thread', 'sleep', 0L) IS NULL ELSE route <> %d END",
		probeRoute, fillerRoute)
	var stage func(number int) string
	stage = func(number int) string {
		vertex := graph[number]
		column, from := "id", fmt.Sprintf("range(0, %d, 1, %[1]d)", vertex.Tasks)
		if len(vertex.Inputs) > 0 {
			var inputs []string
			for _, input := range vertex.Inputs {
				inputs = append(inputs, stage(input))
			}
			column = "block"
			from = fmt.Sprintf("(SELECT /*+ REPARTITION(%d, route) */ route, block FROM (%s))",
				vertex.Tasks, strings.Join(inputs, " UNION ALL "))
		}
		command := fmt.Sprintf(`for job in ./*/%s; do exec "$(dirname "$job")/%s" task "$job" %d; done`,
			job, program, number)
		transform := fmt.Sprintf("SELECT TRANSFORM(%s) %s USING '%s' AS (route int, block string) %[2]s FROM %[4]s",
			column, lines, command, from)
		return fmt.Sprintf("SELECT route, block FROM (%s) WHERE %s", transform, isBlock)
	}
	return "SELECT block FROM (" + stage(len(graph)-1) + ")"
}

// routesTo returns, for each of so many receivers, a number that Spark's hash sends to the partition of the same
// number. Their own numbers would collide, and leave a third of the partitions empty. Should Spark hash
// otherwise, a program gets the blocks of several tasks, and runs them one after another.
func routesTo(receivers int) []int {
	routes := make([]int, receivers)
	for route, left := 1, receivers; left > 0; route++ {
		partition := (int(murmur3(uint32(route)))%receivers + receivers) % receivers
		if routes[partition] == 0 {
			routes[partition] = route
			left--
		}
	}
	return routes
}

// murmur3 is MurmurHash3's 32-bit hash of four bytes, with the seed that Spark's hash function uses.
func murmur3(value uint32) int32 {
	const seed, length = 42, 4
	h := seed ^ bits.RotateLeft32(value*0xCC9E2D51, 15)*0x1B873593
	h = (bits.RotateLeft32(h, 13)*5 + 0xE6546B64) ^ length
	h = (h ^ h>>16) * 0x85EBCA6B
	h = (h ^ h>>13) * 0xC2B2AE35
	return int32(h ^ h>>16)
}
