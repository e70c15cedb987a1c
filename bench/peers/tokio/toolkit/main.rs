//! The command line, timing and report that common/workload.hpp defines for C++.

#[cfg(feature = "mimalloc")]
mod mimalloc;
mod operations;
mod workloads;

use std::error::Error;
use std::future::Future;
use std::num::{NonZeroU32, NonZeroUsize};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

use workloads::LOCKING_TASKS;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const USAGE: &str = "expected WORKLOAD --threads N --count N";

struct Bench {
    runtime: Runtime,
    count: i64,
}

impl Bench {
    /// Spawned, because `block_on` would run the root on a thread outside the pool.
    fn on_worker<T: Send + 'static>(
        &self,
        root: impl Future<Output = T> + Send + 'static,
    ) -> Outcome<T> {
        Ok(self.runtime.block_on(self.runtime.spawn(root))?)
    }

    /// Prints the best time of three runs, after a warm-up.
    fn measure<F>(&self, expected: i64, workload: impl Fn(i64) -> F) -> Outcome
    where
        F: Future<Output = i64> + Send + 'static,
    {
        let mut best = Duration::MAX;
        for run in 0..=3 {
            let start = Instant::now();
            let checksum = self.on_worker(workload(self.count))?;
            let elapsed = start.elapsed();
            verify(checksum, expected)?;
            if run > 0 {
                best = best.min(elapsed);
            }
        }
        let each = best.as_nanos() as f64 / self.count as f64;
        println!("{{\"ns_per_op\":{each:.3}}}");
        Ok(())
    }

    /// Runs once, because a second run would reuse the memory of the first.
    fn measure_parked(&self) -> Outcome {
        let (growth, woken) = self.on_worker(workloads::park(self.count))?;
        verify(woken, self.count)?;
        let each = growth as f64 / self.count as f64;
        println!("{{\"bytes_per_task\":{each:.1}}}");
        Ok(())
    }

    fn run(&self, name: &str) -> Outcome {
        let count = self.count;
        let sum = count * (count - 1) / 2;
        match name {
            "spawn-bulk" => self.measure(sum, workloads::spawn_bulk),
            "spawn-one" => self.measure(sum, workloads::spawn_one),
            "yield" => self.measure(count, workloads::yield_in_turn),
            "channel-1-1" => self.measure(sum, workloads::one_to_one),
            "channel-4-4" => self.measure(sum, workloads::four_to_four),
            "ping-pong" => self.measure(count, workloads::ping_pong),
            "timeout" => self.measure(count, workloads::timeouts),
            "mutex-free" => self.measure(count, |n| workloads::share_mutex(n, 1, false)),
            "mutex-contended" => {
                self.measure(count, |n| workloads::share_mutex(n, LOCKING_TASKS, false))
            }
            "mutex-held" => self.measure(count, |n| workloads::share_mutex(n, LOCKING_TASKS, true)),
            "blocking-1" => self.measure(sum, |n| workloads::blocking(n, 1)),
            "blocking-64" => self.measure(sum, |n| workloads::blocking(n, 64)),
            "parked" => self.measure_parked(),
            _ => Err(format!("unknown workload '{name}'").into()),
        }
    }
}

fn verify(checksum: i64, expected: i64) -> Outcome {
    if checksum != expected {
        return Err(format!("the checksum is {checksum}, not {expected}").into());
    }
    Ok(())
}

/// Enables no driver that the workload does without: a yield can make the scheduler poll them.
fn build_runtime(threads: NonZeroUsize, workload: &str) -> Outcome<Runtime> {
    let mut builder = match threads.get() {
        1 => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    if workload == "timeout" {
        builder.enable_time();
    }
    Ok(builder.worker_threads(threads.get()).build()?)
}

fn run() -> Outcome {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let (name, threads, count) = match args[..] {
        [name, "--threads", threads, "--count", count]
        | [name, "--count", count, "--threads", threads] => (name, threads, count),
        _ => return Err(USAGE.into()),
    };
    let threads: NonZeroUsize = threads.parse().or(Err(USAGE))?;
    let count: NonZeroU32 = count.parse().or(Err(USAGE))?;
    if let Some(outcome) = operations::run(name, threads.get(), count.get().into()) {
        return outcome;
    }
    let bench = Bench {
        runtime: build_runtime(threads, name)?,
        count: count.get().into(),
    };
    bench.run(name)
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("toolkit-tokio: {error}");
            ExitCode::FAILURE
        }
    }
}
