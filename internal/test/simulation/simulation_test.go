package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

var (
	seeds = flag.Int("seeds", 100, "how many seeds to run")
	from  = flag.Int("from", 1, "the first of them")
	only  = flag.Int("seed", 0, "run just this seed, and print what happened")
)

func TestSimulation(t *testing.T) {
	first, count := *from, *seeds
	if *only != 0 {
		first, count = *only, 1
	}
	var mu sync.Mutex
	seen := map[string]int{}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(seen)) {
			t.Logf("%6d %s", seen[what], what)
		}
	})
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			// The bubble also fails a seed that leaves a goroutine behind.
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, uint64(seed))
				w.play()
				w.judgeTheEnd()
				if *only != 0 {
					t.Log(w.replay())
				}
				mu.Lock()
				defer mu.Unlock()
				for _, what := range w.seen {
					seen[what]++
				}
			})
		})
	}
}
