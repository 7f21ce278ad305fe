//! A line on the terminal that says what long work is doing.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(250);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Shows nothing for quick work, nor if standard error is not a terminal. Dropping it clears the line.
pub struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    pub fn start() -> Progress {
        Progress(std::io::stderr().is_terminal().then(|| {
            let (sender, stages) = mpsc::channel();
            let show = move || {
                let (start, mut stage) = (Instant::now(), String::new());
                loop {
                    match stages.recv_timeout(TICK) {
                        Ok(next) => stage = next,
                        Err(RecvTimeoutError::Timeout) => {
                            eprint!("{CLEAR_LINE}{stage} ({} s)", start.elapsed().as_secs())
                        }
                        Err(RecvTimeoutError::Disconnected) => return eprint!("{CLEAR_LINE}"),
                    }
                }
            };
            (sender, std::thread::spawn(show))
        }))
    }

    pub fn show(&self, stage: &str) {
        self.0.iter().for_each(|(sender, _)| drop(sender.send(stage.into())));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            drop(thread.join());
        }
    }
}
