#ifndef SLUICE_STREAM_OPS
#define SLUICE_STREAM_OPS

include "dialects/stream/StreamInterfaces.td"
include "dialects/stream/StreamTypes.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Stream_Op<string mnemonic, list<Trait> traits = []> : Op<Stream_Dialect, mnemonic, traits>;

class Stream_NumberFrom<int least> : ConfinedAttr<SI32Attr, [AttrConstraint<
    CPred<"::llvm::cast<::mlir::IntegerAttr>($_self).getSInt() >= " # least # " && "
          "::llvm::cast<::mlir::IntegerAttr>($_self).getSInt() < maxDevices * streamsPerDevice">,
    !if(!eq(least, 0), "that names a stream", "that names a stream or the host")>]>;

def Stream_Number : Stream_NumberFrom<0>;
def Stream_NumberOrHost : Stream_NumberFrom<-1>;

include "dialects/stream/StreamKernelOps.td"

//===--- Memory ---------------------------------------------------------------------------------===

class Stream_AllocatingOp<string mnemonic> : Stream_Op<mnemonic> {
  let arguments = (ins Index:$size);
  let results = (outs Res<Stream_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = "$size attr-dict `:` qualified(type($result))";
}

def Stream_AllocOp : Stream_AllocatingOp<"alloc"> {
  let summary = "a buffer of `size` elements that has no place yet";
}

def Stream_OutputOp : Stream_AllocatingOp<"output"> {
  let summary = "a buffer of `size` elements that belongs to the call's results";
}

def Stream_SlotOp : Stream_AllocatingOp<"slot"> {
  let summary = "`size` elements of the arena, apart from every other slot";
}

def Stream_GuestOp : Stream_Op<"guest", [AllTypesMatch<["slot", "result"]>]> {
  let summary = "`size` elements inside a result that is not yet written, or else in a slot";
  let description = [{
    When the arguments are bound, it goes into one of `outputs` that has room, apart from the guests
    of other slots. Failing that, it starts where `slot` does, which grows to hold it. So it counts
    as memory of the slot, and each access to it must end before any to one of the outputs starts.
  }];
  let arguments = (ins Index:$size, Stream_Buffer:$slot, Variadic<Stream_Buffer>:$outputs);
  let results = (outs Res<Stream_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $size `in` `(` $outputs `:` type($outputs) `)` `else` $slot attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Stream_ViewOp : Stream_Op<"view", [Pure]> {
  let summary = "the memory of another buffer, with other elements";
  let arguments = (ins Stream_Buffer:$source);
  let results = (outs Stream_Buffer:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Stream_ConstantOp : Stream_Op<"constant", [Pure]> {
  let summary = "a buffer that is filled before the first call";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Stream_Buffer:$result);
  let assemblyFormat = "$value attr-dict `->` qualified(type($result))";
}

def Stream_ErrorsOp : Stream_Op<"errors", [MemoryEffects<[MemAlloc]>]> {
  let summary = "the error record";
  let description = [{
    Checks write it and state updates read it, so ordering covers it like any other buffer. It is
    zero when a call starts, and the plan leaves it so. Each check has a message and a location,
    in program order. A `pinned` record lies where the host and every device can reach it.
  }];
  let arguments = (ins StrArrayAttr:$messages, TypedArrayAttrBase<LocationAttr, "locations">:$places,
                       UnitAttr:$pinned);
  let results = (outs Stream_ErrorRecord:$result);
  let assemblyFormat = "(`pinned` $pinned^)? $messages `at` $places attr-dict";
  let hasVerifier = 1;
}

//===--- Sizes ----------------------------------------------------------------------------------===

def Stream_ExtentOp : Stream_Op<"extent", [NoMemoryEffect]> {
  let summary = "a size that lives on the device";
  let description = [{
    The first word of `count`, which is in [0, `capacity`]. It is loaded by the commands that use
    it, and never by the plan; the caller gets a result's extent from a host buffer. An extent with
    no capacity has to be read back.
  }];
  let arguments = (ins Stream_Words:$count, Optional<Index>:$capacity);
  let results = (outs Index:$result);
  let assemblyFormat = "$count (`capacity` $capacity^)? attr-dict `:` qualified(type($count))";
}

def Stream_ScratchSizeOp : Stream_Op<"scratch_size", [Pure]> {
  let summary = "the bytes of scratch that a library kernel needs";
  let description = "The runtime answers, so kernels can change without breaking stored programs.";
  let arguments = (ins StrAttr:$kernel, TypeArrayAttr:$types, Variadic<Index>:$capacities,
                       UnitAttr:$on_host);
  let results = (outs Index:$result);
  let assemblyFormat = "$kernel $types `(` $capacities `)` (`on_host` $on_host^)? attr-dict";
}

def Stream_ReadOp : Stream_Op<"read", [DeclareOpInterfaceMethods<Stream_AccessOpInterface>]> {
  let summary = "the host reads a size or a condition";
  let arguments = (ins Stream_HostWords:$source, StrAttr:$reason);
  let results = (outs Index:$result);
  let assemblyFormat = "$source `because` $reason attr-dict";
  let extraClassDeclaration = "int32_t getStream() { return hostStream; }";
}

def Stream_RequireOp : Stream_Op<"require"> {
  let summary = "refuses a call whose arguments have the wrong sizes";
  let description = [{
    Holds if `value` equals `limit`, or with `at_least`, is no smaller. Both follow from the
    arguments' sizes, so the call is refused before anything runs.
  }];
  let arguments = (ins Index:$value, Index:$limit, UnitAttr:$at_least, StrAttr:$message);
  let assemblyFormat = "$value (`at_least` $at_least^):(`equals`)? $limit `,` $message attr-dict";
}

//===--- Commands -------------------------------------------------------------------------------===

class Stream_CommandOp<string mnemonic, list<Trait> traits = []> : Stream_Op<mnemonic,
    traits # [DeclareOpInterfaceMethods<Stream_AccessOpInterface>, Stream_CommandOpInterface]> {
  let extraClassDeclaration = "bool isBrief();";
}

def Stream_LaunchOp : Stream_CommandOp<"launch",
    [AttrSizedOperandSegments, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "runs a generated kernel";
  let description = [{
    The kernel is a function of the reads, the writes and the sizes, in that order. `rows` and
    `row_length` bound its work, for choosing a grid.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Stream_NumberOrHost:$stream,
                       Variadic<Stream_Buffer>:$reads, Variadic<Stream_Buffer>:$writes,
                       Variadic<Index>:$sizes, Index:$rows, Index:$row_length);
  let assemblyFormat = [{
    $kernel `on` custom<Stream>($stream) (`reads` `(` $reads^ `:` type($reads) `)`)?
    (`writes` `(` $writes^ `:` type($writes) `)`)? (`sizes` `(` $sizes^ `)`)?
    `work` `(` $rows `,` $row_length `)` attr-dict
  }];
}

def Stream_CallOp : Stream_CommandOp<"call", [AttrSizedOperandSegments]> {
  let summary = "runs a library kernel";
  let description = [{
    Each extent is a host size or a `stream.extent`. With `check`, the kernel reports its checks
    to the error record, numbered from there. Without, it does nothing once a check has failed.
  }];
  let arguments = (ins StrAttr:$kernel, Stream_NumberOrHost:$stream,
                       Variadic<Stream_Buffer>:$reads, Variadic<Stream_Buffer>:$writes,
                       Variadic<Index>:$extents, Optional<Stream_Buffer>:$scratch,
                       Optional<Stream_ErrorRecord>:$errors, OptionalAttr<I32Attr>:$first_check);
  let assemblyFormat = [{
    $kernel `on` custom<Stream>($stream) (`reads` `(` $reads^ `:` type($reads) `)`)?
    (`writes` `(` $writes^ `:` type($writes) `)`)? (`extents` `(` $extents^ `)`)?
    (`scratch` `(` $scratch^ `:` qualified(type($scratch)) `)`)?
    (`errors` $errors^)? (`check` $first_check^)? attr-dict
  }];
  let extraClassDeclaration = [{
    bool isBrief();
    /// Whether it does nothing once a check has failed.
    bool isGuarded() { return getErrors() && !getFirstCheck(); }
  }];
  let hasVerifier = 1;
}

def Stream_CallbackOp : Stream_Op<"callback",
    [AttrSizedOperandSegments, DeclareOpInterfaceMethods<Stream_AccessOpInterface>]> {
  let summary = "the host calls a function of the caller's";
  let description = [{
    `extents` holds the shapes of the reads and then of the writes, which `ranks` tells apart. It
    counts as a write of the error record: it follows every earlier check, update and callback,
    and the later ones follow it, since it may fail the step.
  }];
  let arguments = (ins StrAttr:$callee, Variadic<Stream_Buffer>:$reads,
                       Variadic<Stream_Buffer>:$writes, Variadic<Index>:$extents,
                       DenseI32ArrayAttr:$ranks, Stream_ErrorRecord:$errors);
  let assemblyFormat = [{
    $callee (`reads` `(` $reads^ `:` type($reads) `)`)?
    (`writes` `(` $writes^ `:` type($writes) `)`)? (`extents` `(` $extents^ `)`)?
    `ranks` $ranks `errors` $errors attr-dict
  }];
  let extraClassDeclaration = "int32_t getStream() { return hostStream; }";
  let hasVerifier = 1;
}

def Stream_CopyOp : Stream_CommandOp<"copy"> {
  let summary = "copies `size` elements";
  let arguments = (ins Stream_NumberOrHost:$stream, Stream_Buffer:$source, Stream_Buffer:$target,
                       Index:$size);
  let assemblyFormat = [{
    `on` custom<Stream>($stream) $source `to` $target `size` $size attr-dict
    `:` qualified(type($source)) `to` qualified(type($target))
  }];
  let hasVerifier = 1;
}

def Stream_ClearOp : Stream_CommandOp<"clear"> {
  let summary = "sets `size` elements to zero";
  let arguments = (ins Stream_NumberOrHost:$stream, Stream_Buffer:$target, Index:$size);
  let assemblyFormat = "`on` custom<Stream>($stream) $target `size` $size attr-dict `:` qualified(type($target))";
}

def Stream_IfOp : Stream_CommandOp<"if", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "a branch that the device takes, by whether the first word of `flag` is not 0";
  let arguments = (ins Stream_Words:$flag, Stream_Number:$stream);
  let regions = (region SizedRegion<1>:$then_region, SizedRegion<1>:$else_region);
  let assemblyFormat = [{
    `(` $flag `:` qualified(type($flag)) `)` `on` custom<Stream>($stream)
    $then_region `else` $else_region attr-dict
  }];
}

def Stream_WhileOp : Stream_CommandOp<"while", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "a loop that the device repeats for as long as the first word of `flag` is not 0";
  let arguments = (ins Stream_Words:$flag, Stream_Number:$stream);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `(` $flag `:` qualified(type($flag)) `)` `on` custom<Stream>($stream) $region attr-dict
  }];
}

//===--- Ordering -------------------------------------------------------------------------------===

def Stream_RecordOp : Stream_Op<"record"> {
  let summary = "an event that fires when the stream's work so far has ended";
  let arguments = (ins Stream_Number:$stream);
  let results = (outs Stream_Event:$event);
  let assemblyFormat = "`on` custom<Stream>($stream) attr-dict";
}

def Stream_WaitOp : Stream_Op<"wait"> {
  let summary = "holds a stream for an event";
  let arguments = (ins Stream_Event:$event, Stream_Number:$stream);
  let assemblyFormat = "$event `on` custom<Stream>($stream) attr-dict";
  let hasVerifier = 1;
}

def Stream_SyncOp : Stream_Op<"sync"> {
  let summary = "holds the host for some events";
  let arguments = (ins Variadic<Stream_Event>:$events);
  let assemblyFormat = "$events attr-dict";
  let hasVerifier = 1;
}

#endif
