//! The workloads of the `operations` and `growth` benchmarks, as common/operations.hpp defines them.

mod channels;
mod io;
mod tasks;

use std::future::Future;
use std::pin::Pin;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;

use crate::{verify, Outcome};

const FEW: i64 = 7;
const BATCH: i64 = 53;

type Root = Pin<Box<dyn Future<Output = i64> + Send>>;

/// Makes a function from a name and a count to that workload's future.
macro_rules! workloads {
    ($count:ident; $($name:literal => $future:expr,)*) => {
        pub fn find(name: &str) -> Option<fn(i64) -> $crate::operations::Root> {
            match name {
                $($name => Some(|$count| Box::pin($future)),)*
                _ => None,
            }
        }
    };
}
use workloads;

/// None if the name is not one of these workloads.
pub fn run(name: &str, threads: usize, count: i64) -> Option<Outcome> {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(threads);
    if name == "start-stop" {
        builder.enable_all();
        let once = |builder: &mut Builder| block_on(&builder.build().unwrap(), 1);
        return Some(measure(count, || {
            (0..count).map(|_| once(&mut builder)).sum()
        }));
    }
    let from_outside = match name {
        "block-on" => block_on,
        "foreign-spawn" => foreign_spawn,
        "foreign-send" => foreign_send,
        _ => return run_inside(name, threads, count),
    };
    let runtime = builder.build().unwrap();
    Some(measure(count, || from_outside(&runtime, count)))
}

/// Enables no driver that the workload does without: a yield can make the scheduler poll them.
fn run_inside(name: &str, threads: usize, count: i64) -> Option<Outcome> {
    let mut builder = match threads {
        1 => Builder::new_current_thread(),
        _ => Builder::new_multi_thread(),
    };
    let start = if let Some(start) = io::find(name) {
        io::raise_descriptor_limit();
        builder.enable_io();
        start
    } else if let Some(start) = tasks::timed::find(name) {
        builder.enable_time();
        start
    } else {
        tasks::find(name).or(channels::find(name))?
    };
    let runtime = builder.worker_threads(threads).build().unwrap();
    Some(measure(count, || {
        runtime.block_on(runtime.spawn(start(count))).unwrap()
    }))
}

/// The task runs on a worker, as ringlet's does.
fn block_on(runtime: &Runtime, count: i64) -> i64 {
    (0..count).map(|_| foreign_spawn(runtime, 1)).sum()
}

fn foreign_spawn(runtime: &Runtime, count: i64) -> i64 {
    let tasks = (0..count).map(|_| runtime.spawn(async { 1 })).collect();
    runtime.block_on(crate::workloads::sum_of(tasks))
}

fn foreign_send(runtime: &Runtime, count: i64) -> i64 {
    let (sender, receiver) = mpsc::channel(BATCH as usize);
    let sum = runtime.spawn(channels::sum_all(receiver));
    (0..count).for_each(move |_| sender.blocking_send(1).unwrap());
    runtime.block_on(sum).unwrap()
}

fn process_cpu_time() -> Duration {
    let mut used = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it writes only to `used`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut used) };
    Duration::new(used.tv_sec as u64, used.tv_nsec as u32)
}

fn peak_resident_kib() -> Outcome<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let mut words = status
        .split_whitespace()
        .skip_while(|word| *word != "VmHWM:");
    Ok(words.nth(1).ok_or("no VmHWM")?.parse()?)
}

fn measure(count: i64, mut run: impl FnMut() -> i64) -> Outcome {
    let enough = Instant::now() + Duration::from_secs(1);
    let (mut cpu, mut elapsed, mut peak) = (Duration::MAX, Duration::MAX, 0);
    for i in (0..4).take_while(|i| *i < 2 || Instant::now() < enough) {
        let (start, cpu_before) = (Instant::now(), process_cpu_time());
        verify(run(), count)?;
        cpu = cpu.min(process_cpu_time() - cpu_before);
        elapsed = elapsed.min(start.elapsed());
        if i == 0 {
            peak = peak_resident_kib()?;
        }
    }
    let [cpu, elapsed] = [cpu, elapsed].map(|all| all.as_nanos() as f64 / count as f64);
    println!("{{\"cpu_ns_per_op\":{cpu:.3},\"ns_per_op\":{elapsed:.3},\"peak_kib\":{peak}}}");
    Ok(())
}
