//! Loaded by `LD_PRELOAD`, this holds a process to AVX2. Libraries choose their instructions by asking
//! `cpuid`, and not all have a switch. So Linux is asked to trap that instruction (`ARCH_SET_CPUID` in
//! arch_prctl(2)), and the handler answers as a processor without AVX-512 would.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use libc::{REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RIP, SIGSEGV, c_int, siginfo_t, ucontext_t};

const ARCH_SET_CPUID: c_int = 0x1012;
const CPUID_OPCODE: [u8; 2] = [0x0f, 0xa2];

/// The bits of EAX, EBX, ECX and EDX that announce a part of AVX-512, AVX10 or AMX.
fn hidden(leaf: u32, subleaf: u32) -> [u32; 4] {
    let bits: [&[u32]; 4] = match (leaf, subleaf) {
        (7, 0) => [
            &[],
            &[16, 17, 21, 26, 27, 28, 30, 31],
            &[1, 6, 11, 12, 14],
            &[2, 3, 8, 22, 23, 24, 25],
        ],
        (7, 1) => [&[5, 21], &[], &[], &[19]],
        _ => [&[]; 4],
    };
    bits.map(|bits| bits.iter().map(|bit| 1 << bit).sum())
}

/// Sets whether `cpuid` traps, in this thread and those that it starts. Returns whether that is possible.
fn trap_cpuid(trap: bool) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_SET_CPUID, libc::c_ulong::from(!trap)) == 0 }
}

extern "C" fn answer(_: c_int, info: &siginfo_t, context: &mut ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    let instruction = registers[REG_RIP as usize] as *const [u8; 2];
    // SAFETY: the kernel itself raises the signal for an instruction that it could fetch.
    if info.si_code != libc::SI_KERNEL || unsafe { *instruction } != CPUID_OPCODE {
        // SAFETY: with the default action back, a real fault recurs and ends the process.
        unsafe { libc::signal(SIGSEGV, libc::SIG_DFL) };
        return;
    }
    let [leaf, subleaf] = [REG_RAX, REG_RCX].map(|name| registers[name as usize] as u32);
    trap_cpuid(false);
    let real = std::arch::x86_64::__cpuid_count(leaf, subleaf);
    trap_cpuid(true);
    let real = [(REG_RAX, real.eax), (REG_RBX, real.ebx), (REG_RCX, real.ecx), (REG_RDX, real.edx)];
    for ((name, value), hidden) in real.into_iter().zip(hidden(leaf, subleaf)) {
        registers[name as usize] = (value & !hidden).into();
    }
    registers[REG_RIP as usize] += CPUID_OPCODE.len() as i64;
}

extern "C" fn install() {
    // SAFETY: zeros are a valid `sigaction`, and `answer` has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = answer as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(SIGSEGV, &action, std::ptr::null_mut());
    }
    if !trap_cpuid(true) {
        eprintln!("error: AVX-512 cannot be hidden, since this machine cannot trap cpuid");
        std::process::exit(1);
    }
}

/// The loader calls this before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static INSTALL: extern "C" fn() = install;
