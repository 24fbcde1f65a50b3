#ifndef SLUICE_STREAM_TYPES
#define SLUICE_STREAM_TYPES

include "mlir/IR/AttrTypeBase.td"

def Stream_Dialect : Dialect {
  let name = "stream";
  let cppNamespace = "::sluice::stream";
  let summary = "Launches on buffers, in streams";
  let description = [{
    A plan is a function that the host walks in order. Commands go to numbered streams and run
    there in order, at some later time; those `on host` run at once. `on 1:2` is stream 2 of
    device 1. Only `stream.wait` and `stream.sync` order one stream with another or with the host.
    All streams, and the host, start after the previous call has ended, and a call ends when all
    its streams have.

    Sizes are `index` values. One that depends on a `stream.extent` lives on the device; the host
    computes the rest.

    This dialect is internal to the compiler, and may change in any release.
  }];
  let useDefaultTypePrinterParser = 1;
}

def Stream_Buffer : TypeDef<Stream_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "a flat array";
  let description = [{
    `!stream.buffer<f32>` is on the first device, `!stream.buffer<f32, device 1>` on another, and
    `!stream.buffer<f32, host>` in pinned memory, which the host and every device can reach. A
    tensor is packed by its live sizes, so a buffer has no shape and reshaping is free.
  }];
  let parameters = (ins "::mlir::Type":$element, "::sluice::stream::Place":$place);
  let builders = [TypeBuilderWithInferredContext<
      (ins "::mlir::Type":$element, CArg<"Place", "Place::FirstDevice">:$place),
      "return $_get(element.getContext(), element, place);">];
  let assemblyFormat = "`<` $element `` custom<Place>($place) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral elementNames =
        "i1, i8, ui8, i32, i64, f16, bf16, f32, f64, complex<f32> or complex<f64>";
    static bool isElement(::mlir::Type type);
    int64_t getElementBytes() const;
    bool getHost() const { return getPlace() == Place::Host; }
  }];
}

def Stream_Event : TypeDef<Stream_Dialect, "Event"> {
  let mnemonic = "event";
  let summary = "a point in a stream";
}

def Stream_Words : Type<CPred<"::sluice::stream::holdsWords($_self)">, "a buffer of i64",
                        "::sluice::stream::BufferType">;

class Stream_WordsAt<string summary, string place> : Type<
    CPred<"$_self == ::sluice::stream::BufferType::get(::mlir::IntegerType::get("
          "$_self.getContext(), 64), ::sluice::stream::Place::" # place # ")">,
    summary, "::sluice::stream::BufferType">,
  BuildableType<"::sluice::stream::BufferType::get($_builder.getI64Type(), "
                "::sluice::stream::Place::" # place # ")">;

def Stream_ErrorRecord : Stream_WordsAt<"a buffer of i64 on the first device", "FirstDevice">;
def Stream_HostWords : Stream_WordsAt<"a host buffer of i64", "Host">;

#endif
