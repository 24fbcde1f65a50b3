#ifndef SLUICE_PASSES
#define SLUICE_PASSES

include "mlir/Pass/PassBase.td"

class PlanPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::sluice::stream::StreamDialect"];
}

def RewriteIdioms : Pass<"sluice-rewrite-idioms", "::mlir::func::FuncOp"> {
  let summary = "Replace common ways to write a sparse computation by the op that does it best";
  let description = [{
    Requires a function with no calls. The same steps fail, and the others give the same results,
    but for the last bits of float sums. Erases ops whose results are not used.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def LowerToStream : Pass<"sluice-lower-to-stream", "::mlir::ModuleOp"> {
  let summary = "Turn each graph into a plan of loop nests and library calls on buffers";
  let description = [{
    Requires functions with no calls. Every buffer but a state and the error record is then
    written once, and every size is an expression of argument sizes and `stream.extent`s.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::sluice::stream::StreamDialect"];
}

def PlaceExtents : PlanPass<"sluice-place-extents"> {
  let summary = "Decide which sizes stay on the device, and allocate by their capacities";
  let description = [{
    Reads back each extent that has no capacity. Afterwards the host knows the size of every
    buffer, and a library call or a result takes each device-side size as a `stream.extent`.
  }];
  let options = [
    Option<"eager", "eager", "bool", "false", "Read back every extent">,
    Option<"exactFromBytes", "exact-from-bytes", "int64_t", "0",
           "If not 0, read back the extents of buffers whose capacity takes this many bytes">,
  ];
}

def InlineProducers : PlanPass<"sluice-inline-producers"> {
  let summary = "Compute elementwise results where they are loaded, when that moves fewer bytes";
}

def MergeNests : PlanPass<"sluice-merge-nests"> {
  let summary = "Join loop nests over the same rows, passing values between them in registers";
}

def UpdateInPlace : PlanPass<"sluice-update-in-place"> {
  let summary = "Let the nest that computes new slices of states write them where they belong";
  let description = [{
    Requires merged nests. Such a nest may load the element that it then stores, so each of its
    points must run once. It has no points once a check has failed.
  }];
}

def FuseSelections : PlanPass<"sluice-fuse-selections"> {
  let summary = "Let a selection compare numbers with a bound, in place of a nest that makes its mask";
}

def OutlineKernels : Pass<"sluice-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Move each loop nest into a kernel, and launch it";
  let description = [{
    Requires placed extents. A kernel loads the extents and recomputes the scalars that it needs,
    so the plan is left with sizes, buffers and commands alone.
  }];
}

def TransferScalars : Pass<"sluice-transfer-scalars", "::mlir::ModuleOp"> {
  let summary = "Copy the counts and scalars that a kernel uses to the place where it runs";
  let description = "Requires that every other buffer of a command is within its reach already.";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ForwardCopies : PlanPass<"sluice-forward-copies"> {
  let summary = "Read a buffer in place of its copy, unless it changes while the copy is in use";
}

def PlaceControlFlow : PlanPass<"sluice-place-control-flow"> {
  let summary = "Hand the host each branch and loop that one device cannot run alone";
  let description = "Such a `stream.if` or `stream.while` becomes an `scf` op that reads its flag.";
  let options = [Option<"eager", "eager", "bool", "false", "Hand over every one">];
}

def DelayHostWork : PlanPass<"sluice-delay-host-work"> {
  let summary = "Enqueue all that can be enqueued before the host reads or computes";
  let description = [{
    The host then stops as late and as seldom as it can, and the devices stay busy meanwhile.
  }];
}

def AssignStreams : PlanPass<"sluice-assign-streams"> {
  let summary = "Give independent chains of commands streams of their own";
  let options = [Option<"streams", "streams", "unsigned", "4", "The most streams on each device">];
}

def AbsorbErrands : Pass<"sluice-absorb-errands", "::mlir::ModuleOp"> {
  let summary = "Let one thread of a neighbouring kernel do each command of a few words";
  let description = [{
    Requires assigned streams. An errand is a short copy or clear, a kernel of one thread, or one
    that only checks, which all threads then share. It becomes a nest ahead of the kernel's own,
    with which it has no conflict. One that conflicts with the host or with another stream stays,
    since moving it could delay them.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def PlanMemory : PlanPass<"sluice-plan-memory"> {
  let summary = "Place each buffer in a slot of the arena, or among the call's results";
  let description = [{
    Buffers share a slot only where the plan already orders them, so reuse adds no wait. Those
    of a `stream.if` or a `stream.while` move out of it. A buffer that is done with before some
    result is first written becomes a `stream.guest` of that result.
  }];
  let options = [Option<"acrossStreams", "across-streams", "bool", "false",
                        "Also reuse device memory where that needs a wait">];
}

def InsertSync : PlanPass<"sluice-insert-sync"> {
  let summary = "Place every stream wait and host sync";
  let description = [{
    Orders each pair of conflicting accesses to one buffer or slot, on every path through `scf.if`,
    `scf.for` and `scf.while`. A wait that others imply is left out. The host stops only where it
    touches memory, once for all such ops in a row. Requires a plan with no ordering ops.
  }];
}

def VerifyOrdering : PlanPass<"sluice-verify-ordering"> {
  let summary = "Prove that conflicting accesses are ordered";
  let description = "Rebuilds happens-before from the plan alone, sharing no logic with the placer.";
}

def LimitHostSyncs : PlanPass<"sluice-limit-host-syncs"> {
  let summary = "Refuse a plan with too many host syncs, and explain each";
  let options = [Option<"limit", "limit", "unsigned", "0", "The most syncs to allow">];
}

#endif
