//! SPL's interfaces.

use hathi_vm::prelude::*;

struct RecursiveIterator;

#[php_class(interface, tentative, implements = "Iterator")]
impl RecursiveIterator {
    fn has_children(this: &Object) -> bool;
    #[php(returns = "?RecursiveIterator")]
    fn get_children(this: &Object) -> Value;
}

struct OuterIterator;

#[php_class(interface, tentative, implements = "Iterator")]
impl OuterIterator {
    #[php(returns = "?Iterator")]
    fn get_inner_iterator(this: &Object) -> Value;
}

struct SeekableIterator;

#[php_class(interface, tentative, implements = "Iterator")]
impl SeekableIterator {
    fn seek(this: &Object, offset: i64);
}

struct SplObserver;

#[php_class(interface, tentative)]
impl SplObserver {
    fn update(this: &Object, #[ty("SplSubject")] subject: &Object);
}

struct SplSubject;

#[php_class(interface, tentative)]
impl SplSubject {
    fn attach(this: &Object, #[ty("SplObserver")] observer: &Object);
    fn detach(this: &Object, #[ty("SplObserver")] observer: &Object);
    fn notify(this: &Object);
}

php_exports! {
    classes: RecursiveIterator, OuterIterator, SeekableIterator, SplObserver, SplSubject;
}
