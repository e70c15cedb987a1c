// The command line, timing and report that common/workload.hpp defines for C++.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"
)

func verify(checksum, expected int64) error {
	if checksum != expected {
		return fmt.Errorf("the checksum is %d, not %d", checksum, expected)
	}
	return nil
}

// measure prints the best time of three runs, after a warm-up.
func measure(chosen workload, count int64) error {
	best := time.Duration(math.MaxInt64)
	for i := 0; i <= 3; i++ {
		start := time.Now()
		checksum := chosen.run(count)
		elapsed := time.Since(start)
		if err := verify(checksum, chosen.expected(count)); err != nil {
			return err
		}
		if i > 0 && elapsed < best {
			best = elapsed
		}
	}
	fmt.Printf("{\"ns_per_op\":%.3f}\n", float64(best.Nanoseconds())/float64(count))
	return nil
}

func residentBytes() int64 {
	var size, resident int64
	text, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(text), &size, &resident)
	}
	if err != nil {
		fail(err)
	}
	return resident * int64(os.Getpagesize())
}

// measureParked runs once, because a second run would reuse the memory of the first.
func measureParked(count int64) error {
	growth, woken := park(count)
	if err := verify(woken, count); err != nil {
		return err
	}
	fmt.Printf("{\"bytes_per_task\":%.1f}\n", float64(growth)/float64(count))
	return nil
}

func run(args []string) error {
	flags := flag.NewFlagSet("toolkit-go", flag.ExitOnError)
	threads := flags.Int("threads", 0, "threads that run goroutines")
	count := flags.Int64("count", 0, "operations in a run")
	if len(args) == 0 || flags.Parse(args[1:]) != nil || flags.NArg() > 0 ||
		*threads < 1 || *count < 1 {
		return errors.New("expected WORKLOAD --threads N --count N")
	}
	runtime.GOMAXPROCS(*threads)

	if args[0] == "parked" {
		return measureParked(*count)
	}
	chosen, known := workloads[args[0]]
	if !known {
		return fmt.Errorf("unknown workload '%s'", args[0])
	}
	return measure(chosen, *count)
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "toolkit-go:", err)
	os.Exit(1)
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fail(err)
	}
}
