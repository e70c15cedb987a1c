// The task, channel and mutex workloads with goroutines. common/checksums.hpp defines them.
package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	yieldingTasks   = 100
	channelCapacity = 1024
	lockingTasks    = 8
	timeLimit       = 10 * time.Second
)

type workload struct {
	run      func(count int64) int64
	expected func(count int64) int64
}

var workloads = map[string]workload{
	"spawn-bulk":      {spawnBulk, sumBelow},
	"spawn-one":       {spawnOne, sumBelow},
	"yield":           {yieldInTurn, oneEach},
	"channel-1-1":     {passItems(1), sumBelow},
	"channel-4-4":     {passItems(4), sumBelow},
	"ping-pong":       {pingPong, oneEach},
	"timeout":         {timeouts, oneEach},
	"mutex-free":      {shareMutex(1, false), oneEach},
	"mutex-contended": {shareMutex(lockingTasks, false), oneEach},
	"mutex-held":      {shareMutex(lockingTasks, true), oneEach},
}

func sumBelow(count int64) int64 { return count * (count - 1) / 2 }
func oneEach(count int64) int64  { return count }

// shareOut gives each of several goroutines a part of [0, count), and sums their results.
func shareOut(count, tasks int64, work func(begin, end int64) int64) (sum int64) {
	results := make(chan int64, tasks)
	for i := int64(0); i < tasks; i++ {
		begin, end := count*i/tasks, count*(i+1)/tasks
		go func() { results <- work(begin, end) }()
	}
	for i := int64(0); i < tasks; i++ {
		sum += <-results
	}
	return sum
}

func spawnBulk(count int64) (sum int64) {
	results := make([]int64, count)
	var group sync.WaitGroup
	group.Add(len(results))
	for i := range results {
		number := i
		go func() {
			results[number] = int64(number)
			group.Done()
		}()
	}
	group.Wait()
	for _, result := range results {
		sum += result
	}
	return sum
}

func spawnOne(count int64) (sum int64) {
	result := make(chan int64, 1)
	for i := int64(0); i < count; i++ {
		number := i
		go func() { result <- number }()
		sum += <-result
	}
	return sum
}

func yieldInTurn(count int64) int64 {
	return shareOut(count, yieldingTasks, func(begin, end int64) (done int64) {
		for ; done < end-begin; done++ {
			runtime.Gosched()
		}
		return done
	})
}

func passItems(pairs int64) func(int64) int64 {
	return func(count int64) int64 {
		items := make(chan int64, channelCapacity)
		return shareOut(count, pairs, func(begin, end int64) (sum int64) {
			go func() {
				for item := begin; item < end; item++ {
					items <- item
				}
			}()
			for i := begin; i < end; i++ {
				sum += <-items
			}
			return sum
		})
	}
}

func pingPong(count int64) (ball int64) {
	out, back := make(chan int64, 1), make(chan int64, 1)
	defer close(out)
	go func() {
		for received := range out {
			back <- received + 1
		}
	}()
	for i := int64(0); i < count; i++ {
		out <- ball
		ball = <-back
	}
	return ball
}

// One timer is reused, which saves the allocations of time.After or context.WithTimeout.
func timeouts(count int64) (inTime int64) {
	timer := time.NewTimer(timeLimit)
	timer.Stop()
	for i := int64(0); i < count; i++ {
		timer.Reset(timeLimit)
		runtime.Gosched()
		select {
		case <-timer.C:
		default:
			timer.Stop()
			inTime++
		}
	}
	return inTime
}

func shareMutex(tasks int64, yielding bool) func(int64) int64 {
	return func(count int64) (guarded int64) {
		var mutex sync.Mutex
		shareOut(count, tasks, func(begin, end int64) int64 {
			for i := begin; i < end; i++ {
				mutex.Lock()
				before := guarded
				if yielding {
					runtime.Gosched()
				}
				guarded = before + 1
				mutex.Unlock()
			}
			return 0
		})
		return guarded
	}
}

func park(count int64) (growth, woken int64) {
	event := make(chan struct{})
	var waiting, finished sync.WaitGroup
	waiting.Add(int(count))
	finished.Add(int(count))
	wait := func() {
		waiting.Done()
		<-event
		atomic.AddInt64(&woken, 1)
		finished.Done()
	}

	before := residentBytes()
	for i := int64(0); i < count; i++ {
		go wait()
	}
	waiting.Wait()
	growth = residentBytes() - before
	close(event)
	finished.Wait()
	return growth, woken
}
