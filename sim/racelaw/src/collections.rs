//! std's collections, with hash tables whose order follows the seed of a simulation.
//!
//! Each sampled schedule has another order, and a token replays it. A proof covers one.
//! The tables dereference to std's, which have the rest of their methods.

use std::borrow::Borrow;
use std::collections as real;
pub use std::collections::*;
use std::fmt;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};
use std::ops::{BitAnd, BitOr, BitXor, Deref, DerefMut, Index, Sub};

/// std's `hash_map`, with this module's types.
pub mod hash_map {
    pub use std::collections::hash_map::*;

    pub use super::{HashMap, RandomState};
}

/// std's `hash_set`, with this module's set.
pub mod hash_set {
    pub use std::collections::hash_set::*;

    pub use super::HashSet;
}

/// As [`std::hash::RandomState`]. In a simulation its key follows the seed.
#[derive(Clone)]
pub struct RandomState(DefaultHasher);

impl RandomState {
    /// A state with a new key.
    pub fn new() -> Self {
        Self(match racelaw_engine::ops::entropy() {
            Some(key) => {
                let mut hasher = DefaultHasher::new();
                hasher.write_u64(key);
                hasher
            }
            None => std::hash::RandomState::new().build_hasher(),
        })
    }
}

impl Default for RandomState {
    fn default() -> Self {
        Self::new()
    }
}

impl BuildHasher for RandomState {
    type Hasher = DefaultHasher;

    fn build_hasher(&self) -> DefaultHasher {
        self.0.clone()
    }
}

impl fmt::Debug for RandomState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RandomState").finish_non_exhaustive()
    }
}

macro_rules! table {
    ($Table:ident<$($P:ident),*>, $Item:ty) => {
        #[doc = concat!("As [`std::collections::", stringify!($Table), "`].")]
        #[derive(Clone)]
        pub struct $Table<$($P,)* S = RandomState>(real::$Table<$($P,)* S>);

        impl<$($P),*> $Table<$($P),*> {
            /// An empty table.
            pub fn new() -> Self {
                Self::default()
            }

            /// An empty table with room for `capacity` entries.
            pub fn with_capacity(capacity: usize) -> Self {
                Self::with_capacity_and_hasher(capacity, RandomState::new())
            }
        }

        impl<$($P,)* S> $Table<$($P,)* S> {
            /// An empty table that hashes with `hasher`.
            pub const fn with_hasher(hasher: S) -> Self {
                Self(real::$Table::with_hasher(hasher))
            }

            /// The same, with room for `capacity` entries.
            pub fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
                Self(real::$Table::with_capacity_and_hasher(capacity, hasher))
            }
        }

        impl<$($P,)* S: Default> Default for $Table<$($P,)* S> {
            fn default() -> Self {
                Self(Default::default())
            }
        }

        impl<$($P,)* S> Deref for $Table<$($P,)* S> {
            type Target = real::$Table<$($P,)* S>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<$($P,)* S> DerefMut for $Table<$($P,)* S> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        impl<$($P: fmt::Debug,)* S> fmt::Debug for $Table<$($P,)* S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<$($P: PartialEq,)* S: BuildHasher> PartialEq for $Table<$($P,)* S> where K: Eq + Hash {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<$($P: Eq,)* S: BuildHasher> Eq for $Table<$($P,)* S> where K: Hash {}

        impl<$($P,)* S, Item> Extend<Item> for $Table<$($P,)* S> where real::$Table<$($P,)* S>: Extend<Item> {
            fn extend<I: IntoIterator<Item = Item>>(&mut self, items: I) {
                self.0.extend(items);
            }
        }

        impl<$($P,)* S: BuildHasher + Default> FromIterator<$Item> for $Table<$($P,)* S> where K: Eq + Hash {
            fn from_iter<I: IntoIterator<Item = $Item>>(items: I) -> Self {
                Self(items.into_iter().collect())
            }
        }

        impl<$($P,)* const N: usize> From<[$Item; N]> for $Table<$($P),*> where K: Eq + Hash {
            fn from(items: [$Item; N]) -> Self {
                items.into_iter().collect()
            }
        }

        impl<$($P,)* S> IntoIterator for $Table<$($P,)* S> {
            type Item = $Item;
            type IntoIter = <real::$Table<$($P,)* S> as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.into_iter()
            }
        }

        impl<'a, $($P,)* S> IntoIterator for &'a $Table<$($P,)* S> {
            type Item = <Self::IntoIter as Iterator>::Item;
            type IntoIter = <&'a real::$Table<$($P,)* S> as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }
    };
}

table!(HashMap<K, V>, (K, V));
table!(HashSet<K>, K);

impl<K, V, S> HashMap<K, V, S> {
    /// Gives up the map for its keys.
    pub fn into_keys(self) -> hash_map::IntoKeys<K, V> {
        self.0.into_keys()
    }

    /// Gives up the map for its values.
    pub fn into_values(self) -> hash_map::IntoValues<K, V> {
        self.0.into_values()
    }
}

impl<'a, K, V, S> IntoIterator for &'a mut HashMap<K, V, S> {
    type Item = (&'a K, &'a mut V);
    type IntoIter = hash_map::IterMut<'a, K, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}

impl<K, Q, V, S> Index<&Q> for HashMap<K, V, S>
where
    K: Eq + Hash + Borrow<Q>,
    Q: Eq + Hash + ?Sized,
    S: BuildHasher,
{
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        &self.0[key]
    }
}

macro_rules! set_operators {
    ($($Operator:ident $method:ident),*) => {$(
        impl<K: Eq + Hash + Clone, S: BuildHasher + Default> $Operator for &HashSet<K, S> {
            type Output = HashSet<K, S>;

            fn $method(self, other: Self) -> Self::Output {
                HashSet((&self.0).$method(&other.0))
            }
        }
    )*};
}

set_operators!(BitAnd bitand, BitOr bitor, BitXor bitxor, Sub sub);
