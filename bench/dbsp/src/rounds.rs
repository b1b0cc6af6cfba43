//! Loads a circuit, times its rounds and prints its answer.

use std::{
    collections::BTreeMap,
    iter::repeat_n,
    time::{Duration, Instant},
};

use dbsp::{DBData, DBSPHandle, IndexedZSetReader, OrdZSet, OutputHandle, ZWeight, typed_batch::SpineSnapshot};

use crate::{Outcome, feed::Input};

pub struct View<Row: DBData> {
    pub circuit: DBSPHandle,
    pub inputs: Vec<Input>,
    pub output: OutputHandle<SpineSnapshot<OrdZSet<Row>>>,
}

impl<Row: DBData> View<Row> {
    /// `json` gives the values of a row, separated by commas.
    pub fn run(mut self, rounds: usize, allowance: Duration, json: fn(&Row) -> String) -> Outcome {
        let mut answer = BTreeMap::new();
        self.apply(0, &mut answer)?;
        let deadline = Instant::now() + allowance;
        for round in 1..=rounds {
            let start = Instant::now();
            self.apply(round, &mut answer)?;
            println!("[\"round\", {}]", start.elapsed().as_secs_f64());
            if Instant::now() > deadline {
                break;
            }
        }
        let mut rows = Vec::new();
        for (row, weight) in &answer {
            rows.extend(repeat_n(format!("[{}]", json(row)), usize::try_from(*weight)?));
        }
        println!("[\"answer\", [{}]]", rows.join(", "));
        Ok(())
    }

    fn apply(&mut self, round: usize, answer: &mut BTreeMap<Row, ZWeight>) -> Outcome {
        for input in &mut self.inputs {
            input(round);
        }
        self.circuit.transaction()?;
        for (row, (), weight) in self.output.concat().consolidate().iter() {
            *answer.entry(row).or_default() += weight;
        }
        Ok(())
    }
}
