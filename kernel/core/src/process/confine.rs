//! Confining a test command, which runs a candidate's code.
//!
//! Invariant: the command is confined before it starts, or it does not start.
//!
//! - Landlock lets it write its copy and its scratch folder, and read only those,
//!   the system's folders and its tool's installation.
//! - A seccomp filter denies it sockets, and a way out of its process group.
//! - It has no capabilities, and limits on memory and file size.
//! - In a user namespace of its own, its processes are counted apart from ours,
//!   and so can be limited. Linux exempts root from that limit.
//! - Landlock does not guard a file's mode, owner, times or attributes. Where
//!   user namespaces are allowed, all else is mounted read-only. Where they are
//!   not, the filter makes those calls do nothing on every file. Failing them
//!   would break `touch` and most ways of copying.
//!
//! All that runs between fork and exec is a system call on data made beforehand.

#![allow(unsafe_code, reason = "confinement is entered between fork and exec")]

mod filter;

use std::ffi::{CStr, CString, c_long};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use libc::sock_filter;

use super::Workspace;

const MAX_ADDRESS_SPACE: u64 = 4 << 30;
const MAX_FILE_BYTES: u64 = 1 << 30;
/// Threads count too.
const MAX_PROCESSES: u64 = 1024;

/// `/etc` is not listed whole: it holds secrets that root could read.
const SYSTEM_PATHS: [&str; 23] = [
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr",
    "/nix/store",
    "/dev/random",
    "/dev/urandom",
    "/etc/alternatives",
    "/etc/group",
    "/etc/ld.so.cache",
    "/etc/locale.alias",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/python3",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
    "/sys/devices/system/cpu",
];

/// Version 3 is the first that guards truncation, so it is required. Later
/// guards are used where the host has them.
fn ruleset() -> Result<RulesetCreated, RulesetError> {
    (Ruleset::default().set_compatibility(CompatLevel::HardRequirement))
        .handle_access(AccessFs::from_all(ABI::V3))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(ABI::V9))?
        .scope(Scope::from_all(ABI::V6))?
        .create()
}

/// Says why test commands cannot be confined on this host, if they cannot.
pub fn check_host() -> io::Result<()> {
    ruleset()
        .map(drop)
        .map_err(|_| io::Error::other("it takes Linux 6.2 or later, with Landlock enabled"))
}

fn file_rules(
    workspace: &Workspace,
    installation: &[PathBuf],
) -> Result<Option<OwnedFd>, RulesetError> {
    let read = AccessFs::from_read(ABI::V3);
    let write = AccessFs::from_all(ABI::V3) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let rules = (ruleset()?.add_rules(path_beneath_rules(SYSTEM_PATHS, read))?)
        .add_rules(path_beneath_rules(installation, read))?
        .add_rules(path_beneath_rules(
            ["/dev/null", "/dev/zero", "/dev/full"],
            write,
        ))?
        .add_rules(path_beneath_rules(
            [workspace.copy(), workspace.scratch()],
            write,
        ))?;
    Ok(rules.into())
}

fn checked(status: impl Into<c_long>) -> io::Result<()> {
    if status.into() < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Everything that the child needs, made before the fork.
struct Cell {
    rules: OwnedFd,
    workspace: CString,
    folder: CString,
    with_read_only_mounts: Vec<sock_filter>,
    without: Vec<sock_filter>,
}

impl Cell {
    /// Leaves only the workspace writable. The mounts must be the child's own.
    fn mount_read_only(&self) -> io::Result<()> {
        const READ_ONLY: u64 = 1;
        let set_attributes = |path: &CStr, flags: i32, [set, clear]: [u64; 2]| {
            let attributes = [set, clear, 0, 0];
            // SAFETY: the path is a C string, and `attributes` has the layout and the size of a `mount_attr`.
            checked(unsafe {
                libc::syscall(
                    libc::SYS_mount_setattr,
                    libc::AT_FDCWD,
                    path.as_ptr(),
                    flags,
                    &attributes,
                    size_of_val(&attributes),
                )
            })
        };
        let workspace = self.workspace.as_ptr();
        // SAFETY: every pointer is null where the call allows it, or a C string that `self` keeps alive.
        unsafe {
            checked(libc::mount(
                null(),
                c"/".as_ptr(),
                null(),
                libc::MS_REC | libc::MS_PRIVATE,
                null(),
            ))?;
            checked(libc::mount(
                workspace,
                workspace,
                null(),
                libc::MS_BIND,
                null(),
            ))?;
        }
        set_attributes(c"/", libc::AT_RECURSIVE, [READ_ONLY, 0])?;
        set_attributes(&self.workspace, 0, [0, READ_ONLY])
    }

    fn enter(&self) -> io::Result<()> {
        // SAFETY: the call takes no pointer.
        let apart = unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS) } == 0;
        let filter = if apart && self.mount_read_only().is_ok() {
            &self.with_read_only_mounts
        } else {
            &self.without
        };
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_ptr().cast_mut(),
        };
        let (capabilities_v3, no_capabilities) = ([0x2008_0522_u32, 0], [0_u32; 6]);
        let limits = [
            (libc::RLIMIT_AS, MAX_ADDRESS_SPACE),
            (libc::RLIMIT_FSIZE, MAX_FILE_BYTES),
            (libc::RLIMIT_CORE, 0),
        ];
        let processes = apart.then_some((libc::RLIMIT_NPROC, MAX_PROCESSES));
        // SAFETY: each pointer is to a live value with the layout that its call expects, and none is kept.
        unsafe {
            // The folder that was entered before the fork is under the old mount.
            checked(libc::chdir(self.folder.as_ptr()))?;
            for (resource, most) in limits.into_iter().chain(processes) {
                let mut limit = libc::rlimit {
                    rlim_cur: 0,
                    rlim_max: 0,
                };
                checked(libc::getrlimit(resource, &mut limit))?;
                let most = most.min(limit.rlim_max);
                checked(libc::setrlimit(
                    resource,
                    &libc::rlimit {
                        rlim_cur: most,
                        rlim_max: most,
                    },
                ))?;
            }
            checked(libc::syscall(
                libc::SYS_capset,
                &capabilities_v3,
                &no_capabilities,
            ))?;
            checked(libc::prctl(
                libc::PR_SET_NO_NEW_PRIVS,
                1_u64,
                0_u64,
                0_u64,
                0_u64,
            ))?;
            checked(libc::syscall(
                libc::SYS_landlock_restrict_self,
                self.rules.as_raw_fd(),
                0,
            ))?;
            checked(libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                0,
                &program,
            ))
        }
    }
}

/// Makes `command`, whose folder is inside `workspace`, start confined.
pub(crate) fn confine(
    command: &mut Command,
    workspace: &Workspace,
    installation: &[PathBuf],
) -> io::Result<()> {
    let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes());
    let rules = file_rules(workspace, installation).map_err(io::Error::other)?;
    let cell = Cell {
        rules: rules.ok_or(io::ErrorKind::Unsupported)?,
        workspace: c_path(workspace.root())?,
        folder: c_path(command.get_current_dir().unwrap_or(workspace.root()))?,
        with_read_only_mounts: filter::with_read_only_mounts(),
        without: filter::without_read_only_mounts(),
    };
    // SAFETY: `enter` only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(move || cell.enter()) };
    Ok(())
}
