//! Maintains a TPC-H query with the `dbsp` crate, as a peer of bench/engines.py.
//!
//! Usage: dbsp-peer QUERY FOLDER ROUNDS SECONDS
//! bench/engine_peers.py describes the arguments and the output.

mod feed;
mod queries;
mod rounds;

use std::{env, error::Error, path::PathBuf, time::Duration};

use dbsp::mimalloc::MiMalloc;

// As in the crate's own benchmarks.
#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [query, folder, rounds, seconds] = arguments.as_slice() else {
        return Err("usage: dbsp-peer QUERY FOLDER ROUNDS SECONDS".into());
    };
    let feed = feed::Feed { folder: PathBuf::from(folder), rounds: rounds.parse()? };
    let allowance = Duration::try_from_secs_f64(seconds.parse()?)?;
    match query.as_str() {
        "1" => queries::pricing_summary(&feed, allowance),
        "3" => queries::shipping_priority(&feed, allowance),
        "5" => queries::local_supplier_volume(&feed, allowance),
        _ => Err(format!("there is no circuit for query {query}").into()),
    }
}
