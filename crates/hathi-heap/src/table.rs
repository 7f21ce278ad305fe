//! Side tables, which hold what too few cells need to earn a place in every cell.

use foldhash::fast::FixedState;

pub(crate) type Table<K, V> = hashbrown::HashMap<K, V, FixedState>;

pub(crate) const fn new_table<K, V>() -> Table<K, V> {
    Table::with_hasher(FixedState::with_seed(0))
}

/// Declares a thread-local `RefCell` that is never dropped, so that reaching it needs no check and
/// values dropped while the thread exits still find it.
macro_rules! heap_local {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $initial:expr;) => {
        thread_local! {
            $(#[$doc])*
            static $name: std::mem::ManuallyDrop<std::cell::RefCell<$type>> =
                const { std::mem::ManuallyDrop::new(std::cell::RefCell::new($initial)) };
        }
    };
}
pub(crate) use heap_local;
