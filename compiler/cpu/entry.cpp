#include "compiler/cpu/entry.h"

#include <llvm/IR/MDBuilder.h>

#include "compiler/cpu/idlers.h"

using namespace llvm;

namespace {

class EntryWriter {
 public:
  EntryWriter(Function &entry, const Layout &memory, const Regions &parts, bool groups)
      : function(entry),
        layout(memory),
        regions(parts),
        has_groups(groups),
        builder(BasicBlock::Create(entry.getContext(), "", &entry)),
        word(builder.getInt64Ty()),
        address(builder.getPtrTy()) {
    arguments.resize(PLACE_COUNT, PoisonValue::get(address));
  }

  void write(const Body &body) {
    for (Place place : {SHARED_BEFORE, SHARED_AFTER}) {
      arguments[place] = new_variable(ArrayType::get(builder.getInt8Ty(), regions.shared_bytes));
    }
    read_range(*body.kernel);
    read_arguments(*body.kernel);
    obtain_memory();
    for_each_group(2);
    if (body.prints) flush_output();
    builder.CreateRet(builder.getInt32(0));
  }

 private:
  using Triple = std::array<Value *, 3>;

  Function &function;
  const Layout &layout;
  const Regions &regions;
  bool has_groups;
  IRBuilder<> builder;
  Type *word, *address;
  SmallVector<Value *> arguments; // for a region, as far as the loops so far tell
  Triple begin{}, end{};          // the global ids of the share
  Triple origin{}, size{};        // of the group, or else of the share
  Value *items = nullptr;         // in that

  Value *number(uint64_t value) {
    return builder.getInt64(value);
  }

  BasicBlock *new_block(const Twine &name = "") {
    return BasicBlock::Create(function.getContext(), name, &function);
  }

  Value *new_variable(Type *type) {
    BasicBlock &start = function.getEntryBlock();
    return IRBuilder<>(&start, start.begin()).CreateAlloca(type);
  }

  Value *read(Type *type, Value *start, size_t offset) {
    return builder.CreateLoad(type, builder.CreatePtrAdd(start, number(offset)));
  }

  Value *read_share(Type *type, size_t offset, unsigned index = 0) {
    return read(type, function.getArg(0), offset + index * sizeof(size_t));
  }

  // Goes on only if `condition` holds.
  void branch_unless(Value *condition, BasicBlock *otherwise) {
    BasicBlock *rest = new_block();
    builder.CreateCondBr(condition, rest, otherwise);
    builder.SetInsertPoint(rest);
  }

  // There is at least one round.
  void repeat(Value *from, Value *to, uint64_t step, function_ref<void(Value *)> write_round) {
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *head = new_block();
    builder.CreateBr(head);
    builder.SetInsertPoint(head);
    PHINode *counter = builder.CreatePHI(word, 2);
    write_round(counter);
    Value *next = builder.CreateNUWAdd(counter, number(step));
    counter->addIncoming(from, before);
    counter->addIncoming(next, builder.GetInsertBlock());
    branch_unless(builder.CreateICmpUGE(next, to), head);
  }

  // ---- Before and after the loops

  void read_range(const Kernel &kernel) {
    Value *dimensions = read_share(builder.getInt32Ty(), offsetof(anydev_host_share, range.dims));
    arguments[DIMENSIONS] = builder.CreateZExt(dimensions, word);
    items = number(1);
    for (unsigned d = 0; d < 3; d++) {
      begin[d] = read_share(word, offsetof(anydev_host_share, begin), d);
      end[d] = read_share(word, offsetof(anydev_host_share, end), d);
      Value *global = read_share(word, offsetof(anydev_host_share, range.global), d);
      Value *local = kernel.required_group[d]
                         ? number(kernel.required_group[d])
                         : read_share(word, offsetof(anydev_host_share, range.local), d);
      arguments[GLOBAL_OFFSET + d] = read_share(word, offsetof(anydev_host_share, offset), d);
      arguments[GLOBAL_SIZE + d] = global;
      arguments[LOCAL_SIZE + d] = local;
      arguments[GROUP_COUNT + d] = builder.CreateUDiv(global, local);
      size[d] = has_groups ? local : builder.CreateSub(end[d], begin[d]);
      items = builder.CreateMul(size[d], items);
    }
  }

  void read_arguments(const Kernel &kernel) {
    Value *list = read_share(address, offsetof(anydev_host_share, args));
    FunctionType *signature = regions.list[0].function->getFunctionType();
    for (auto [index, param] : enumerate(kernel.params)) {
      Type *type = signature->getParamType(unsigned(PLACE_COUNT + index));
      Value *given = read(type->isPointerTy() ? type : address, list, index * sizeof(void *));
      arguments.push_back(type->isPointerTy() ? given
                                              : builder.CreateAlignedLoad(type, given, Align(1)));
      if (param.kind != ANYDEV_ARG_LOCAL) continue;
      arguments[LOCAL_ARGS_END] = read(address, list, kernel.params.size() * sizeof(void *));
    }
  }

  void obtain_memory() {
    arguments[SCRATCH] = arguments[PRIVATE_MEMORY] = Constant::getNullValue(address);
    if (!layout.fixed_bytes && !layout.private_bytes) return;
    uint64_t fixed = alignTo(layout.fixed_bytes, layout.alignment);
    uint64_t slack = layout.alignment.value() - 1;
    Value *owners = layout.has_barriers ? items : number(std::max(1U, regions.list[0].width));
    Value *bytes = builder.CreateAdd(builder.CreateMul(owners, number(layout.private_bytes)),
                                     number(fixed + slack));
    Value *scratch = read_share(address, offsetof(anydev_host_share, user_data));
    Value *start =
        builder.CreateCall(FunctionType::get(address, word, false),
                           read(address, scratch, offsetof(module_scratch, obtain)), bytes);
    BasicBlock *failed = new_block();
    ReturnInst::Create(function.getContext(), builder.getInt32(1), failed);
    branch_unless(builder.CreateIsNotNull(start), failed);
    Value *gap = builder.CreateAnd(builder.CreateNeg(builder.CreatePtrToInt(start, word)), slack);
    arguments[SCRATCH] = builder.CreatePtrAdd(start, gap);
    arguments[PRIVATE_MEMORY] = builder.CreatePtrAdd(arguments[SCRATCH], number(fixed));
  }

  void flush_output() {
    Module &module = *function.getParent();
    builder.CreateCall(module.getOrInsertFunction("fflush", builder.getInt32Ty(), address),
                       builder.CreateLoad(address, module.getOrInsertGlobal("stdout", address)));
  }

  // ---- Groups

  void for_each_group(int dimension) {
    if (dimension < 0) return run_group();
    auto d = unsigned(dimension);
    Value *offset = arguments[GLOBAL_OFFSET + d];
    auto write_round = [&](Value *group) {
      arguments[GROUP_ID + d] = group;
      origin[d] =
          has_groups ? builder.CreateAdd(builder.CreateMul(group, size[d]), offset) : begin[d];
      for_each_group(dimension - 1);
    };
    if (!has_groups) return write_round(number(0));
    auto group_at = [&](Value *id) {
      return builder.CreateUDiv(builder.CreateSub(id, offset), size[d]);
    };
    Value *first = group_at(begin[d]);
    repeat(first, group_at(end[d]), 1, write_round);
  }

  Value *find_lowest_wait() {
    auto *type = FixedVectorType::get(builder.getInt32Ty(), MAX_LANES);
    auto at = [&](Value *item) {
      Value *waits = builder.CreatePtrAdd(arguments[SCRATCH], number(*regions.waits));
      return builder.CreateGEP(builder.getInt32Ty(), waits, item);
    };
    Value *highest = Constant::getAllOnesValue(type);
    builder.CreateAlignedStore(highest, at(items), Align(1));
    BasicBlock *before = builder.GetInsertBlock();
    Value *lowest = nullptr;
    repeat(number(0), items, MAX_LANES, [&](Value *item) {
      PHINode *so_far = builder.CreatePHI(type, 2);
      lowest = builder.CreateBinaryIntrinsic(Intrinsic::umin, so_far,
                                             builder.CreateLoad(type, at(item)));
      so_far->addIncoming(highest, before);
      so_far->addIncoming(lowest, builder.GetInsertBlock());
    });
    return builder.CreateIntMinReduce(lowest);
  }

  void run_group() {
    SmallVector<BasicBlock *> heads;
    for (size_t i = 0; i <= regions.list.size(); i++) {
      heads.push_back(new_block("region"));
    }
    auto go_to = [&](Value *next, auto &&choices) {
      SwitchInst *jump = builder.CreateSwitch(next, heads[*choices.begin()]);
      for (size_t choice : drop_begin(choices)) {
        jump->addCase(builder.getInt32(unsigned(choice)), heads[choice]);
      }
    };
    builder.CreateBr(heads[0]);
    BasicBlock *dispatch = regions.waits ? new_block("dispatch") : nullptr;
    for (auto [region, head] : zip(regions.list, heads)) {
      builder.SetInsertPoint(head);
      run_region(region);
      if (layout.has_barriers) {
        builder.CreateMemCpy(arguments[SHARED_BEFORE], {}, arguments[SHARED_AFTER], {},
                             regions.shared_bytes);
      }
      if (dispatch) {
        builder.CreateBr(dispatch);
      } else if (region.next.size() > 1) {
        go_to(builder.CreateLoad(builder.getInt32Ty(), arguments[SHARED_AFTER]), region.next);
      } else {
        builder.CreateBr(region.next.empty() ? heads.back() : heads[region.next[0]]);
      }
    }
    if (dispatch) {
      builder.SetInsertPoint(dispatch);
      go_to(find_lowest_wait(), seq<size_t>(1, heads.size()));
    }
    builder.SetInsertPoint(heads.back());
  }

  // ---- Work-items

  void set_id(unsigned dimension, Value *id) {
    arguments[LOCAL_ID + dimension] = has_groups ? id : number(0);
    arguments[GLOBAL_ID + dimension] = builder.CreateNUWAdd(origin[dimension], id);
  }

  Value *call(Function &region, Value *row, Value *x) {
    region.setLinkage(GlobalValue::InternalLinkage);
    region.addFnAttr(Attribute::AlwaysInline);
    set_id(0, x);
    arguments[ITEM] = has_groups ? builder.CreateNUWAdd(row, x) : number(0);
    arguments[LANE] = number(0);
    return builder.CreateCall(&region, arguments);
  }

  void run_region(const Region &region) {
    if (is_same_for_all(*region.function)) {
      set_id(1, number(0));
      set_id(2, number(0));
      call(*region.function, number(0), number(0));
      return;
    }
    Function *limit = create_row_limit(*region.function);
    repeat(number(0), size[2], 1, [&](Value *z) {
      set_id(2, z);
      repeat(number(0), size[1], 1, [&](Value *y) {
        set_id(1, y);
        Value *row =
            builder.CreateMul(builder.CreateAdd(builder.CreateMul(z, size[1]), y), size[0]);
        Value *length = size[0];
        if (limit)
          length =
              builder.CreateBinaryIntrinsic(Intrinsic::umin, length, call(*limit, row, number(0)));
        if (region.vector) return run_row_in_vectors(region, row, length);
        repeat(number(0), length, 1, [&](Value *x) { call(*region.function, row, x); });
      });
    });
  }

  // Vectors run until one gives up or would not fit. As many work-items then run singly.
  void run_row_in_vectors(const Region &region, Value *row, Value *length) {
    Value *is_narrow = builder.CreateICmpULE(end[0], number(INT32_MAX));
    Value *whole = builder.CreateFreeze(builder.CreateSelect(
        is_narrow, builder.CreateAnd(length, -uint64_t(region.width)), number(0)));
    Value *position = new_variable(word);
    auto x = [&] { return builder.CreateLoad(word, position); };
    auto next = [&] { return builder.CreateNUWAdd(x(), number(region.width)); };
    BasicBlock *head = new_block();
    BasicBlock *vectors = new_block("vectors");
    BasicBlock *ended = new_block();
    BasicBlock *singly = new_block("singly");
    BasicBlock *done = new_block();
    builder.CreateStore(number(0), position);
    builder.CreateBr(head);

    builder.SetInsertPoint(head);
    builder.CreateCondBr(builder.CreateICmpULT(x(), whole), vectors, ended);

    builder.SetInsertPoint(vectors);
    branch_unless(call(*region.vector, row, x()), singly);
    builder.CreateStore(next(), position);
    builder.CreateCondBr(builder.CreateICmpULT(x(), whole), vectors, ended);

    builder.SetInsertPoint(ended);
    builder.CreateCondBr(builder.CreateICmpULT(x(), length), singly, done,
                         MDBuilder(function.getContext()).createBranchWeights(1, 8));

    builder.SetInsertPoint(singly);
    Value *stop = builder.CreateBinaryIntrinsic(Intrinsic::umin, next(), length);
    repeat(x(), stop, 1, [&](Value *one) { call(*region.function, row, one); });
    builder.CreateStore(stop, position);
    builder.CreateBr(head);
    builder.SetInsertPoint(done);
  }
};

} // namespace

module_groups find_need_for_groups(const Body &body, const Layout &layout) {
  auto is_used = [&](unsigned place) { return !body.function->getArg(place)->use_empty(); };
  if (layout.has_barriers || layout.local_bytes || body.kernel->has_local_params()) {
    return MODULE_NEEDS_GROUPS;
  }
  if (none_of(seq<unsigned>(LOCAL_ID, ITEM + 1), is_used)) return MODULE_IGNORES_GROUPS;
  return body.kernel->required_group[0] ? MODULE_NEEDS_GROUPS : MODULE_JOINS_LONE_GROUPS;
}

Function *create_entry(const Body &body, const Layout &layout, const Regions &regions,
                       bool has_groups) {
  Module &module = *regions.list[0].function->getParent();
  IRBuilder<> builder(module.getContext());
  // It stays external until the table refers to it.
  Function *function =
      Function::Create(FunctionType::get(builder.getInt32Ty(), builder.getPtrTy(), false),
                       GlobalValue::ExternalLinkage, "kernel." + body.kernel->name, module);
  EntryWriter(*function, layout, regions, has_groups).write(body);
  return function;
}

Function *choose_entry(Function &for_lone_groups, Function &otherwise) {
  Function *entry = Function::Create(otherwise.getFunctionType(), GlobalValue::ExternalLinkage,
                                     otherwise.getName(), otherwise.getParent());
  IRBuilder<> builder(BasicBlock::Create(entry->getContext(), "", entry));
  Value *share = entry->getArg(0);
  Value *sizes =
      builder.CreatePtrAdd(share, builder.getInt64(offsetof(anydev_host_share, range.local)));
  Value *bits = builder.CreateOrReduce(
      builder.CreateAlignedLoad(FixedVectorType::get(builder.getInt64Ty(), 3), sizes, Align(8)));
  Value *chosen = builder.CreateSelect(builder.CreateICmpEQ(bits, builder.getInt64(1)),
                                       &for_lone_groups, &otherwise);
  builder.CreateRet(builder.CreateCall(entry->getFunctionType(), chosen, share));
  for_lone_groups.setLinkage(GlobalValue::InternalLinkage);
  otherwise.setLinkage(GlobalValue::InternalLinkage);
  return entry;
}
