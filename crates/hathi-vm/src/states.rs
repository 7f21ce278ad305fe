//! The state that each extension keeps in a VM.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};

const BUCKETS: usize = 128;

type Bucket = Vec<(TypeId, Box<dyn Any>)>;
type Renewal = Box<dyn Fn(&mut dyn Any)>;

/// One value of each type, in the bucket of the type's hash, which is a constant.
pub(crate) struct States {
    buckets: Box<[Bucket; BUCKETS]>,
    /// Those that outlast a program.
    lasting: Vec<(TypeId, Renewal)>,
}

impl Default for States {
    fn default() -> Self {
        Self { buckets: Box::new([const { Vec::new() }; BUCKETS]), lasting: Vec::new() }
    }
}

impl States {
    pub fn keep<T: 'static>(&mut self, renew: fn(&mut T)) {
        if !self.lasting.iter().any(|(kind, _)| *kind == TypeId::of::<T>()) {
            self.lasting
                .push((TypeId::of::<T>(), Box::new(move |state| state.downcast_mut().into_iter().for_each(renew))));
        }
    }

    pub fn renew(&mut self) {
        for bucket in self.buckets.iter_mut().filter(|bucket| !bucket.is_empty()) {
            bucket.retain_mut(|(kind, state)| {
                let renewal = self.lasting.iter().find(|(other, _)| other == kind);
                renewal.map(|(_, renew)| renew(&mut **state)).is_some()
            });
        }
    }

    #[inline]
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        let mut sum = Sum(0);
        TypeId::of::<T>().hash(&mut sum);
        let bucket = &mut self.buckets[sum.finish() as usize % BUCKETS];
        let index = bucket.iter().position(|(kind, _)| *kind == TypeId::of::<T>()).unwrap_or_else(|| add::<T>(bucket));
        // SAFETY: each value is kept beside the id of its type.
        unsafe { &mut *std::ptr::from_mut(&mut *bucket[index].1).cast::<T>() }
    }
}

#[cold]
fn add<T: Default + 'static>(bucket: &mut Bucket) -> usize {
    bucket.push((TypeId::of::<T>(), Box::new(T::default())));
    bucket.len() - 1
}

/// A type's id is a hash already.
struct Sum(u64);

impl Hasher for Sum {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.iter().map(|&byte| u64::from(byte)).sum::<u64>();
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
