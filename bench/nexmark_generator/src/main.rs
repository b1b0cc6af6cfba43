//! Writes the first events of the `nexmark` crate's generator, with its default settings, as CSV files.
//!
//! Usage: nexmark-generator EVENTS FILE...
//! bench/nexmark_events.py describes the files.

use std::{
    env,
    error::Error,
    fs::File,
    io::{self, BufWriter, Write},
};

use nexmark::{EventGenerator, config::NexmarkConfig, event::Event};

/// The crate would start at the current time. This is the start of 2024.
const START_MILLISECONDS: u64 = 1_704_067_200_000;

/// The kinds of event repeat with this period, so files that take turns by it all get the same mix.
const EVENTS_PER_TURN: usize = 50;

/// No generated text holds a comma, a quote or a line break.
fn write_event(file: &mut impl Write, event: &Event) -> io::Result<()> {
    match event {
        Event::Person(p) => writeln!(
            file,
            "0,{},{},{},{},{},{},{},{},,,,,,,,,,,,",
            p.date_time, p.extra, p.id, p.name, p.email_address, p.credit_card, p.city, p.state
        ),
        Event::Auction(a) => writeln!(
            file,
            "1,{},{},{},,,,,,{},{},{},{},{},{},{},,,,,",
            a.date_time,
            a.extra,
            a.id,
            a.item_name,
            a.description,
            a.initial_bid,
            a.reserve,
            a.expires,
            a.seller,
            a.category
        ),
        Event::Bid(b) => writeln!(
            file,
            "2,{},{},,,,,,,,,,,,,,{},{},{},{},{}",
            b.date_time, b.extra, b.auction, b.bidder, b.price, b.channel, b.url
        ),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let Some((count, paths @ [_, ..])) = arguments.split_first() else {
        return Err("usage: nexmark-generator EVENTS FILE...".into());
    };
    let mut files = paths.iter().map(|path| File::create(path).map(BufWriter::new)).collect::<io::Result<Vec<_>>>()?;
    let generator = EventGenerator::new(NexmarkConfig { base_time: START_MILLISECONDS, ..Default::default() });
    for (number, event) in generator.take(count.parse()?).enumerate() {
        write_event(&mut files[number / EVENTS_PER_TURN % paths.len()], &event)?;
    }
    Ok(files.iter_mut().try_for_each(Write::flush)?)
}
