//! The state that each extension keeps in a VM.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};

const BUCKETS: usize = 128;

type Bucket = Vec<(TypeId, Box<dyn Any>)>;

/// One value of each type, in the bucket of the type's hash, which is a constant.
pub(crate) struct States(Box<[Bucket; BUCKETS]>);

impl Default for States {
    fn default() -> Self {
        Self(Box::new([const { Vec::new() }; BUCKETS]))
    }
}

impl States {
    #[inline]
    pub fn get<T: Default + 'static>(&mut self) -> &mut T {
        let mut sum = Sum(0);
        TypeId::of::<T>().hash(&mut sum);
        let bucket = &mut self.0[sum.finish() as usize % BUCKETS];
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
