//! Trait impls that the locks and guards of std and of tokio have alike.

/// Implements `Debug` and `Display` for a pointer to `T`, as `T`'s.
macro_rules! shown_as_target {
    ([$($generics:tt)*] $Pointer:ty) => {
        $crate::impls::shown_as_target!([$($generics)*] $Pointer, Debug);
        $crate::impls::shown_as_target!([$($generics)*] $Pointer, Display);
    };
    ([$($generics:tt)*] $Pointer:ty, $Format:ident) => {
        impl<$($generics)* T: ?Sized + std::fmt::$Format> std::fmt::$Format for $Pointer {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::$Format::fmt(&**self, f)
            }
        }
    };
}

/// Implements `Default` and `From` for a lock, through its `new`.
macro_rules! made_from_data {
    ($Lock:ident) => {
        impl<T: Default> Default for $Lock<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $Lock<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }
    };
}

pub(crate) use {made_from_data, shown_as_target};
