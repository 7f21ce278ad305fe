//! The distinct call stacks of a profile, and writing it.

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use flate2::Compression;
use flate2::write::GzEncoder;
use hashbrown::DefaultHashBuilder;
use hathi_vm::inspect::FrameView;
use hathi_vm::prelude::*;
use prost::Message;

use super::pprof;

type IndexSet<T> = indexmap::IndexSet<T, DefaultHashBuilder>;

/// How many of the innermost frames a sample keeps.
const MOST_FRAMES: usize = 128;

/// What a value counts, and in which unit.
pub(super) type Measure = (&'static str, &'static str);

pub(super) struct Sites {
    started: SystemTime,
    strings: IndexSet<String>,
    /// Name, file and first line.
    functions: IndexSet<(usize, usize, u32)>,
    /// By the addresses of the name, the class and the file, if those are never freed, and the first line.
    known_functions: hashbrown::HashMap<([usize; 3], u32), usize>,
    /// Function and line.
    locations: IndexSet<(usize, u32)>,
    stacks: IndexSet<Vec<u64>>,
}

impl Sites {
    pub fn new() -> Sites {
        Sites {
            started: SystemTime::now(),
            strings: IndexSet::from_iter([String::new()]),
            functions: IndexSet::default(),
            known_functions: Default::default(),
            locations: IndexSet::default(),
            stacks: IndexSet::default(),
        }
    }

    fn string(&mut self, string: impl ToString) -> usize {
        self.strings.insert_full(string.to_string()).0
    }

    fn function(&mut self, frame: FrameView<'_>) -> usize {
        let (function, source) = (frame.function(), &frame.function().decl.source);
        let class = function.scope.map_or(0, |class| std::ptr::from_ref(class).addr());
        let key = ([function.name.address(), class, source.file.address()], source.first_line);
        if let Some(&known) = self.known_functions.get(&key) {
            return known;
        }
        let parts = (self.string(frame), self.string(&source.file), source.first_line);
        let index = self.functions.insert_full(parts).0;
        if function.name.is_interned() && source.file.is_interned() {
            self.known_functions.insert(key, index);
        }
        index
    }

    /// The number of the running call stack. Numbers count up from zero.
    pub fn current(&mut self, vm: &Vm) -> usize {
        let locate = |frame: FrameView<'_>| {
            let location = (self.function(frame), frame.location().map_or(0, |(_, line)| line));
            self.locations.insert_full(location).0 as u64 + 1
        };
        let mut stack: Vec<_> = vm.running_frames().take(MOST_FRAMES).map(locate).collect();
        if stack.is_empty() {
            let parts = (self.string("(runtime)"), 0, 0);
            stack.push(self.locations.insert_full((self.functions.insert_full(parts).0, 0)).0 as u64 + 1);
        }
        self.stacks.insert_full(stack).0
    }

    /// `values` has one row for each stack, and one column for each measure. Tools show the last by default.
    pub fn write<const N: usize>(
        &mut self,
        path: &Path,
        measures: [Measure; N],
        (period_measure, period): (Measure, u64),
        values: &[[f64; N]],
    ) -> io::Result<()> {
        let mut value_type =
            |(kind, unit): Measure| pprof::ValueType { kind: self.string(kind) as i64, unit: self.string(unit) as i64 };
        let (sample_type, period_type) = (measures.map(&mut value_type).into(), Some(value_type(period_measure)));
        let sample = |(stack, row): (&Vec<u64>, &[f64; N])| pprof::Sample {
            location_id: stack.clone(),
            value: row.iter().map(|value| value.round() as i64).collect(),
        };
        let location = |(id, &(function, line)): (u64, &(usize, u32))| pprof::Location {
            id,
            mapping_id: 1,
            line: vec![pprof::Line { function_id: function as u64 + 1, line: line.into() }],
        };
        let function = |(id, &(name, file, line)): (u64, &(usize, usize, u32))| pprof::Function {
            id,
            name: name as i64,
            filename: file as i64,
            start_line: line.into(),
        };
        let profile = pprof::Profile {
            sample_type,
            mapping: vec![pprof::Mapping { id: 1, filename: self.string("hathi") as i64, has_functions: true }],
            sample: self.stacks.iter().zip(values).map(sample).collect(),
            location: (1..).zip(&self.locations).map(location).collect(),
            function: (1..).zip(&self.functions).map(function).collect(),
            string_table: self.strings.iter().cloned().collect(),
            time_nanos: self.started.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as i64,
            duration_nanos: self.started.elapsed().unwrap_or_default().as_nanos() as i64,
            period_type,
            period: period as i64,
        };
        hathi_inspect::write_private_file(path, |file| {
            let mut compressed = GzEncoder::new(file, Compression::fast());
            compressed.write_all(&profile.encode_to_vec())?;
            compressed.try_finish()
        })
    }
}
