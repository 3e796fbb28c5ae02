//! The seccomp filters of a confined command.
//!
//! Invariant: a call of another architecture, or one newer than these lists, never runs.

use std::ffi::c_long;

use libc::sock_filter;

const ALWAYS_DENIED: &[c_long] = &[
    libc::SYS_socket,
    libc::SYS_connect,
    libc::SYS_io_uring_setup,
    libc::SYS_setsid,
    libc::SYS_setpgid,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_bpf,
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
];

const FCHMODAT2: c_long = 452;
const CHANGES_METADATA: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

/// The architecture's audit number, and its own older calls that change metadata.
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: (u32, &[c_long]) = (
    0xc000_003e,
    &[
        libc::SYS_chmod,
        libc::SYS_chown,
        libc::SYS_lchown,
        libc::SYS_utime,
        libc::SYS_utimes,
        libc::SYS_futimesat,
    ],
);
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: (u32, &[c_long]) = (0xc000_00b7, &[]);

/// Calls from this number on are newer than the lists above, or are the x32
/// forms of them. Programs fall back when told that they do not exist.
const FIRST_UNREVIEWED_CALL: u32 = 463;

pub(super) fn with_read_only_mounts() -> Vec<sock_filter> {
    filter(&[])
}

pub(super) fn without_read_only_mounts() -> Vec<sock_filter> {
    filter(&[CHANGES_METADATA, ARCHITECTURE.1])
}

/// A seccomp program that fails the calls that are always denied, and lets the
/// `ignored` ones succeed without effect.
fn filter(ignored: &[&[c_long]]) -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let answer = |action| step(libc::BPF_RET, action, 0, 0);
    let return_if = |test, k, errno: i32| {
        [
            step(libc::BPF_JMP | test, k, 0, 1),
            answer(libc::SECCOMP_RET_ERRNO | errno as u32),
        ]
    };
    let (number, architecture) = (0, 4);
    let mut program = vec![
        load(architecture),
        step(libc::BPF_JMP | libc::BPF_JEQ, ARCHITECTURE.0, 1, 0),
        answer(libc::SECCOMP_RET_KILL_PROCESS),
        load(number),
    ];
    program.extend(return_if(
        libc::BPF_JGE,
        FIRST_UNREVIEWED_CALL,
        libc::ENOSYS,
    ));
    let answer_with = |errno| move |call: &c_long| return_if(libc::BPF_JEQ, *call as u32, errno);
    program.extend(ALWAYS_DENIED.iter().flat_map(answer_with(libc::EPERM)));
    program.extend(ignored.concat().iter().flat_map(answer_with(0)));
    program.push(answer(libc::SECCOMP_RET_ALLOW));
    program
}
