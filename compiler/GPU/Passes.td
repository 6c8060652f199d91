include "mlir/Pass/PassBase.td"

class GPUPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::gpu::GPUDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def DistributeThreads : GPUPass<"distribute-threads"> {
  let summary = "Turn the code of a tile into the code of one of its threads";
  let description = [{
    Needs `--vectorize`, and leaves no parallel loop and no collective. Threads
    take turns at a loop's iterations. All of them run the tile's own code, but
    only the first stores and checks there. Collectives use warp shuffles and
    shared memory.
  }];
}

def BuildGPUModule : GPUPass<"build-gpu-module"> {
  let summary = "Move kernels into a gpu.module";
  let description = [{
    Needs `--outline-kernels`. Each kernel becomes a `gpu.func` that runs one
    tile, with its frame's size as `opkiln.frame_slots` and its shared arrays as
    globals. Adds the kernel that advances a random state in device memory.
  }];
}

def PassFramesByValue
    : Pass<"pass-frames-by-value", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Make each kernel's parameter the frame itself";
  let description = [{
    Needs `--convert-gpu-to-nvvm`, which drops the attributes of pointer
    arguments. Turns `opkiln.frame_slots` into `llvm.byval`, and lets the kernel
    read the parameter in place.
  }];
  let dependentDialects = ["::mlir::NVVM::NVVMDialect"];
}

def SimulateGPU : GPUPass<"simulate-gpu"> {
  let summary = "Turn a gpu.module into host functions, for tests";
  let description = [{
    Needs `--build-gpu-module`, and leaves no `gpu` op. Each kernel becomes a
    function of one thread, whose indices, barriers, shuffles and shared memory
    come from an `opkiln_sim_thread`. Adds an `opkiln_sim_image` of them.
  }];
  let options = [Option<"Image", "image", "std::string", "\"sim_image\"",
                        "The image's symbol">];
}
