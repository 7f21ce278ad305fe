//! Statements that a program has finished with, kept in case it prepares the same SQL again, as frameworks do.
//!
//! Only those that read or change rows are kept. Any other may change the schema, and empties the cache when it
//! runs, so that preparing still fails where it would have.

use hashbrown::HashMap;
use hathi_vm::prelude::Str;
use libsqlite3_sys::sqlite3_stmt;

const MOST_STATEMENTS: usize = 128;
const LONGEST_SQL: usize = 2048;
const VERBS: [&[u8]; 8] = [b"SELECT", b"INSERT", b"UPDATE", b"DELETE", b"REPLACE", b"WITH", b"BEGIN", b"COMMIT"];

#[derive(Default)]
pub(super) struct Cache {
    idle: HashMap<Box<[u8]>, *mut sqlite3_stmt>,
    /// How many times it has been emptied.
    generation: u64,
    pub is_on: bool,
}

/// What lets a statement go back to the cache.
pub(super) struct Ticket {
    sql: Box<[u8]>,
    generation: u64,
}

/// Whether the SQL starts with a statement that leaves the schema as it is.
pub(super) fn keeps_schema(sql: &[u8]) -> bool {
    let sql = sql.trim_ascii_start();
    VERBS.iter().any(|verb| sql.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb)))
}

impl Cache {
    /// A ticket if the SQL may be kept, and with it the statement if one is idle.
    pub fn take(&mut self, sql: &Str) -> (Option<Ticket>, Option<*mut sqlite3_stmt>) {
        if !self.is_on || sql.len() > LONGEST_SQL || !keeps_schema(sql) {
            return (None, None);
        }
        let (key, statement) = self.idle.remove_entry(sql.as_bytes()).unzip();
        (Some(Ticket { sql: key.unwrap_or_else(|| sql.as_bytes().into()), generation: self.generation }), statement)
    }

    /// Gives the statement that must be freed, if there is no room for all.
    pub fn give_back(&mut self, ticket: Ticket, statement: *mut sqlite3_stmt) -> Option<*mut sqlite3_stmt> {
        if ticket.generation != self.generation || self.idle.contains_key(&ticket.sql) {
            return Some(statement);
        }
        // The table's order is as good as chance.
        let evicted = (self.idle.len() == MOST_STATEMENTS).then(|| self.idle.extract_if(|_, _| true).next()).flatten();
        self.idle.insert(ticket.sql, statement);
        evicted.map(|(_, statement)| statement)
    }

    /// Gives the statements that must be freed.
    pub fn empty(&mut self) -> Vec<*mut sqlite3_stmt> {
        self.generation += 1;
        self.idle.drain().map(|(_, statement)| statement).collect()
    }
}
