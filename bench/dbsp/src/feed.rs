//! Reads the CSV files of bench/engine_feed.py ahead of the rounds, so that parsing is not timed.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::PathBuf,
};

use dbsp::{DBData, ZSetHandle, utils::Tup2};

use crate::Outcome;

/// Hands a table's rows of the given round to the circuit. Round 0 is the load.
pub type Input = Box<dyn FnMut(usize)>;

pub struct Feed {
    pub folder: PathBuf,
    pub rounds: usize,
}

/// A line of a file, whose fields are found by their column's name.
pub struct Record<'a> {
    columns: &'a [&'a str],
    fields: Vec<&'a str>,
}

impl Record<'_> {
    pub fn text(&self, column: &str) -> &str {
        let position = self.columns.iter().position(|name| *name == column);
        self.fields[position.unwrap_or_else(|| panic!("there is no column {column}"))]
    }

    pub fn number(&self, column: &str) -> i64 {
        self.text(column).parse().unwrap_or_else(|error| panic!("column {column}: {error}"))
    }

    pub fn letter(&self, column: &str) -> u8 {
        self.text(column).as_bytes()[0]
    }
}

impl Feed {
    pub fn input<Row: DBData>(&self, table: &str, handle: ZSetHandle<Row>, row: fn(&Record) -> Row) -> Outcome<Input> {
        let mut lines = BufReader::new(File::open(self.folder.join(format!("{table}.csv")))?).lines();
        let header = lines.next().ok_or("a file has no header")??;
        let columns: Vec<&str> = header.split(',').collect();
        let mut changes = vec![Vec::new(); self.rounds + 1];
        for line in lines {
            let line = line?;
            let record = Record { columns: &columns, fields: line.split(',').collect() };
            changes[record.number("round") as usize].push(Tup2(row(&record), record.number("weight")));
        }
        Ok(Box::new(move |round| handle.append(&mut changes[round])))
    }
}
