# shellcheck shell=bash
# Sourced by scripts/mutate. Each mutant is a name, and then for each edit a class, its text, and what replaces that.

# The rules of replication.

# A drop is committed before what the replica missed is acknowledged.
under STREAM_BROKEN AGENT_KILLED COMMIT_DELAYED
mutant NO_COMMIT_BEFORE_ACK volume/link/ReplicaSet 'whenSettled(this);' 'run();'
# A commit applies only to the epoch that its target last saw.
under COMMIT_DELAYED STREAM_BROKEN AGENT_KILLED
mutant NO_CAS operator/gateway/Commits 'record.epoch() != request.getExpectedEpoch()' 'false'
# A fence also ends the streams that are already open.
under FORCED_ATTACH ASSIGNMENTS_DELAYED STREAM_DELAYED
mutant NO_CLOSE_OLD replica/Fence 'evict("a newer stream opened the replica");' ''
# A volume counts as attached only when its new target has fenced.
under FORCED_ATTACH ASSIGNMENTS_DELAYED COMMIT_DELAYED
mutant NO_ATTACH_WAITS volume/Target 'private boolean everServed;' 'private boolean everServed = true;'
# A read waits for an overlapping write to be acknowledged.
mutant NO_READ_WAITS volume/lock/RangeLocks 'exclusive || overlapping.exclusive' \
  'exclusive || (overlapping.exclusive && !getClass().getSimpleName().equals("Reading"))'
# A broken stream never resumes.
under STREAM_BROKEN STREAM_DELAYED
mutant NO_REOPEN volume/Incarnation 'advanceScheduled = false;' '
  advanceScheduled = false;
  var replicas = members.sets().getFirst();
  if (state instanceof IncarnationState.Serving && !replicas.admissionPending()) {
    replicas.settle(replicas.inSync().stream()
        .map(link -> link.down() && link.reason().contains("broke") ? connector.connect(link.member()) : link).toList());
    if (replicas.inSync().stream().anyMatch(link -> !link.up() && !link.down())) return;
  }' \
  volume/link/Link 'state == State.UP || op == Op.OPEN' 'true'
# "I lost my cache" is durable.
under RESTART_AFTER_A_POWER_CUT
mutant NO_STICKY_LOST store/journal/Applier 'entry.flags(CatalogEntry.ALL_FLAGS)' \
  'entry.flags(replaying ? CatalogEntry.CHECKSUMS_UNSURE : CatalogEntry.ALL_FLAGS)'
# Opening drops the replicas that lost their cache, unless all did.
under POWER_CUT_ONE
mutant NO_DROP_LOST volume/Preparation 'link.fail("a power cut took its cache")' '{}'
# The survivors flush before a drop is committed. Storing a new generation flushes them too.
under POWER_CUT_AT_A_DROP
mutant NO_FLUSH_BEFORE_DROP volume/membership/Membership 'link.require(Op.FLUSH, flushes.step());' '' \
  volume/membership/Membership 'raiseGeneration(survivors, flushes.step());' ''
# A joiner counts as in sync from the moment that its commit is sent.
under JOINER_DIES_DURING_ITS_COMMIT
mutant NO_JOINER_COUNTS volume/link/ReplicaSet \
  'return joiner == null || !admissionPending || joiner.up();' 'return true;'
# A rebuild's copy excludes writes to its range.
under STREAM_BROKEN
mutant NO_COPY_LOCK volume/lock/RangeLocks 'return exclusive || overlapping.exclusive' \
  'return !(copiesToJoiner() && overlapping.getClass().getSimpleName().equals("Changing"))
      && !(overlapping.copiesToJoiner() && getClass().getSimpleName().equals("Changing"))
      && (exclusive || overlapping.exclusive)' \
  volume/lock/RangeLocks 'protected abstract void granted();' \
  'protected abstract void granted(); protected boolean copiesToJoiner() { return false; }' \
  volume/repair/RangeRepair 'void queue() {' 'protected boolean copiesToJoiner() { return joiner != null; } void queue() {'
# A partial rebuild also copies what the joiner itself has marked.
under STREAM_DELAYED POWER_CUT_ONE
mutant NO_OWN_MARKS volume/repair/LayerCopy 'ofJoiner.marks(joinerMarks, answers.step());' ''
# A joiner takes over its source's marks.
under JOIN_WHILE_ONE_IS_AWAY
mutant NO_INHERIT_MARKS volume/repair/LayerCopy 'addMarks(sourceMarks,' 'addMarks(new RoaringBitmap(),'
# Marks found at opening stay until their range is copied.
under STOP_DURING_THE_SWEEP
mutant NO_CLEAR_AFTER_SWEEP volume/repair/MarkCleaner ' && sweepFinished.getAsBoolean()' ''
# A mark is not cleared if its range was written after the flush.
under WRITE_BEFORE_MARKS_CLEAR
mutant NO_CLEAR_IN_ORDER store/marks/Marks 'fine = window;' 'fine = new RoaringBitmap();'
# After etcd is restored, the record is taken from all the pools.
under ETCD_RESTORED STREAM_BROKEN
mutant NO_RECOVER operator/recovery/Evidence '? agreedInSync(stored)' \
  '? agreedInSync(known.record() == null ? stored : known.record())' \
  operator/recovery/Evidence 'agreed.retainAll(' 'java.util.Objects.requireNonNull('

# The store: its journal.

under STORE
mutant NO_FLUSH_BEFORE_BATCH store/journal/Journal 'disk.flushIfWritten(first.step());' ''
under STORE
mutant NO_FLUSH_AFTER_BATCH store/journal/Journal 'disk.flushIfWritten(() -> {' 'loop.execute(() -> {'
under STORE
mutant NO_FLUSH_OF_DATA_ALONE store/journal/Journal 'disk.flushIfWritten(end);' 'loop.execute(end);'
under STORE
mutant NO_FLUSH_OF_MUCH_DATA store/journal/Journal 'blocks > DIGESTED_BLOCKS_MAX) {
            flushBeforeNextBatch();' \
  'blocks > DIGESTED_BLOCKS_MAX) { writeWithNextCommit();'
# A batch that no flush came before counts only if its data is there.
under STORE
mutant NO_CHECK_OF_DIGESTS store/journal/JournalReader 'without == null || dataKept' 'true'
# Such a batch has no mark, and its blocks stay as they are until it is settled.
under STORE
mutant NO_KEEP_OF_MARKS store/edit/CatalogEditor 'journal.keepWithNextCommit();' 'journal.writeWithNextCommit();'
under STORE
mutant NO_GUARD_OF_DIGESTED store/journal/Journal '!digested.contains(place)' 'true'
under STORE
mutant NO_GUARD_OF_NEXT_DIGESTS store/journal/Journal 'place >= run.place() && place < run.end()' 'false'
# A power cut may give a block back to the map that has just left it.
under STORE OVERWRITE_OF_A_LEFT_BLOCK
mutant NO_GUARD_OF_LEFT store/journal/Journal '!left.contains(place)' 'true'
under STORE
mutant NO_BATCH_FOR_UNMAP store/edit/PageEditor 'journal.writeWithNextCommit();' ''
# A clone, a revert and the end of a mark follow a flush of the data.
under STORE
mutant NO_FLUSH_BEFORE_CATALOG store/edit/CatalogEditor 'journal.flushBeforeNextBatch();' \
  'journal.keepWithNextCommit();'
under STORE MARK_EXPIRES_UNFLUSHED
mutant NO_SUMS_BEFORE_UNMARK store/edit/CatalogEditor 'added ? edit : flushedFirst(edit)' 'edit'

# The store: reuse of places.

under STORE
mutant NO_QUARANTINE_OF_DATA store/space/FreeSpace 'releasedData.paint(places, bits, true);' ''
under STORE
mutant NO_QUARANTINE_OF_NODES store/journal/Checkpointer 'free.releasedNodes().seal(checkpoint.offset());' \
  'free.releasedNodes().seal(0); free.releasedNodes().expire(0, free::freed);'
under STORE
mutant NO_LEASE_OF_DISCARDS store/upkeep/Discarder 'free.lease(run);' '' \
  store/upkeep/Discarder 'free.unlease(run);' ''
# Only an unchanged map that is not being freed answers for those beyond it.
under STORE
mutant NO_WITNESS_BEYOND store/catalog/Family 'unchangedSince(map) <= splitFromAsker' 'true'
under STORE WRITE_DURING_A_DELETION
mutant RETIRED_WITNESS_ANSWERS store/catalog/Family 'map.tree().firstLeaf() > 0 ?' 'false ?'
under STORE
mutant NO_DISOWN_AT_CLONE store/catalog/Family 'source.tree().disown();' ''
# A deletion is answered, and its blocks are freed, only once it is durable.
under STORE
mutant FREE_BEFORE_RETIREMENT store/edit/CatalogEditor 'journal.commit(done);' \
  'journal.commit(priority == Priority.FREEING ? _ -> {} : done);
  if (priority == Priority.FREEING) done.done(StoreStatus.OK);'

# The store: checkpoints, superblocks, growth and compaction.

under STORE CHECKPOINT_CUT_SHORT
mutant NO_COMMIT_IN_CHECKPOINT store/journal/Checkpointer 'journal.commit(_ -> blocks.write(' \
  'loop.execute(() -> blocks.write('
under STORE CHECKPOINT_CUT_SHORT
mutant NO_FLUSH_OF_CHECKPOINT store/journal/Checkpointer 'disk.flushIfWritten(' 'loop.execute('
under STORE
mutant NO_FLUSH_BETWEEN_ROOTS store/format/RootSector '() -> disk.flushIfWritten(then)' \
  'position == 0 && length == BLOCK_BYTES ? then : () -> disk.flushIfWritten(then)'
under STORE
mutant NO_FLUSH_OF_LAST_ROOT store/format/RootSector '() -> disk.flushIfWritten(then)' \
  'position > 0 ? then : () -> disk.flushIfWritten(then)'
under STORE
mutant NO_FLUSH_OF_NEW_END store/format/Superblocks 'disk.flushIfWritten(writeFirst);' 'writeFirst.run();'
under STORE
mutant GROWTH_BEFORE_ROOTS store/io/Growth 'superblocks.grow(bytes,' \
  'free.grow(superblocks.geometry().withPoolBytes(bytes)); superblocks.grow(bytes,'
under STORE COMPACTION_CUT_SHORT
mutant NO_FLUSH_AFTER_MOVE store/edit/PageMover 'journal.flushBeforeNextBatch();' 'journal.writeWithNextCommit();'
under STORE
mutant NO_ABORT_OF_MOVE store/upkeep/Compactor 'activity.calls() != callsAtStart' 'false'

# The store: requests.

under STORE
mutant NO_WAIT_IN_FLUSH store/io/ThinReplica 'state.changedBeforeCommit()' '0'
under STORE
mutant NO_WAIT_FOR_MARK store/io/StoreRequest 'replica.marks.whenDurable(offset, length, this::admit);' 'admit();'
under STORE
mutant NO_WAIT_FOR_LABEL store/edit/CatalogEditor 'journal.commit(done);' \
  'journal.commit(moreBytes > 8 ? _ -> {} : done); if (moreBytes > 8) done.done(StoreStatus.OK);'
under STORE
mutant NO_REST_BEFORE_CLONE store/io/RequestGate '(running == 0 || !waiting.element().exclusive)' 'true'
under STORE
mutant NO_FLUSH_AFTER_FUA store/io/Writes 'needsFlush |= durable && !byItself;' ''
under STORE
mutant NO_FUA_ON_DISK store/format/PoolDisk 'raw.writeDurably(' 'raw.write('
under STORE
mutant FUA_BEFORE_ITS_MAPPING store/edit/PageEditor 'page.mappedInCommit(journal.nextCommit());' ''
under STORE
mutant NO_WRITE_SLOTS store/io/Writes 'slot = slots.begin(replica.entry, write);' ''

# The store: opening and closing.

under STORE OPENINGS_CUT_SHORT
mutant NO_FLUSH_AT_OPENING store/format/PoolDisk 'long writesFlushed = -1;' 'long writesFlushed = 0;'
under STORE OPENINGS_CUT_SHORT
mutant NO_RENEWAL_OF_ROOTS store/open/PoolLoader 'if (!stale.hasNext()) {' 'if (true) {'
under STORE FRAMES_LEFT_OVER
mutant NO_ID_OF_THE_OPENING store/journal/Frames 'frame.getLong(OPENING_AT) == opening.id()' 'true'
under STORE
mutant NO_COMMIT_AT_OPENING store/open/Engine 'journal.commit(_ -> then.run());' 'then.run();'
under STORE
mutant NO_SUMS_BEFORE_CLOSE store/io/Closer 'journal.commit(_ -> then.run());' 'then.run();'

# The other flushes that a target asks for.

# Storing the opening's label flushes too, and so does storing its new generation.
under AGENT_KILLED FORCED_ATTACH
mutant NO_FLUSH_AT_FENCE replica/ReplicaSession '() -> replica.flush(status -> {' \
  '() -> ((java.util.function.Consumer<StoredReplica.Done>) now -> now.done(StoreStatus.OK)).accept(status -> {' \
  replica/ReplicaSession 'label,
                call.onSuccess(() -> ((' 'label, _ -> {});
  ((java.util.function.Consumer<StoredReplica.Done>) now -> now.done(StoreStatus.OK)).accept(call.onSuccess(() -> ((' \
  volume/Preparation 'membership.raiseGeneration(set.members().inSyncAndUp(), answers.step());' ''
under AGENT_KILLED STREAM_DELAYED POWER_CUT_ALL
mutant NO_FLUSH_AFTER_REPAIR volume/repair/RangeRepair 'replicas.sendToAll(Op.FLUSH, this::finish);' 'replicas.whenSettled(this::finish);'
under STREAM_BROKEN
mutant NO_FLUSH_BEFORE_JOIN volume/repair/ReplicaRebuild \
  'joiner.require(Op.FLUSH, () -> joiner.require(Op.CLEAR_SUMS_UNSURE, clearLostCache));' \
  'if (joiner.checksumsUnsure()) joiner.require(Op.CLEAR_SUMS_UNSURE, clearLostCache); else clearLostCache.run();'

# Disks and nodes that go back in time.

under PUT_BACK_AS_MARKS_CLEAR
mutant NO_CHECK_AT_OPENING volume/membership/Fencing 'link.up() && generations.wentBack(link)' 'false'
under PUT_BACK_WHILE_AWAY
mutant NO_CHECK_AT_REJOIN volume/repair/RebuildScheduler 'generations.wentBack(link)' 'false'
under PUT_BACK_AS_MARKS_CLEAR
mutant NO_RAISE_BEFORE_CLEAR volume/repair/MarkCleaner 'window = Window.RAISED;' 'clear();'
under PUT_BACK_RIGHT_AFTER_A_WRITE
mutant NO_MARKED_COPY_WINS volume/repair/RepairPlan 'marked.at(replica, block) ? sources : 0' '0'
# Each replica keeps the others' generations.
under PUT_BACK_AS_MARKS_CLEAR
mutant NO_PEER_GENERATIONS replica/LabelMerge 'merged.putMemberGenerations(id, known);' ''
# Replicas report their generations to the control plane, and commits carry them.
under PUT_BACK_ALL
mutant NO_GENERATION_REPORTS node/PacedReports 'report.accept(waiting.removeFirst());' 'waiting.clear();'
under PUT_BACK_ALL_AFTER_AN_ATTACH
mutant NO_GENERATIONS_IN_COMMIT volume/membership/Committer '.putAllMemberGenerations(generations.reached())' ''
under PUT_BACK_ALL_AFTER_AN_ATTACH
mutant NO_RAISE_AT_OPENING volume/Preparation 'membership.raiseGeneration(set.members().inSyncAndUp(), answers.step());' ''
under PUT_BACK_ALL_AFTER_A_SNAPSHOT
mutant NO_RAISE_AT_SNAPSHOT volume/membership/Membership 'raiseGeneration(links, () -> {' 'raiseGeneration(List.of(), () -> {'
under PUT_BACK_THE_SURVIVOR
mutant NO_RAISE_AT_DROP volume/membership/Membership 'raiseGeneration(survivors, flushes.step());' ''
under PUT_BACK_WHILE_AWAY
mutant NO_RAISE_AT_JOIN volume/repair/ReplicaRebuild 'raiseGeneration(List.of(joiner),' 'raiseGeneration(List.of(),'
# A target from the past fails its attachment, and commits nothing else.
under RESUME_THE_TARGET
mutant NO_CHECK_OF_THE_TARGET volume/membership/MemberGenerations 'targetWentBack = true;' ''
under RESUME_THE_TARGET_AT_THE_SAME_EPOCH
mutant NO_CHECK_IN_COMMIT volume/membership/Committer '.setIssuedGeneration(generations.issued())' ''
under RAISE_DURING_A_SLOW_COMMIT
mutant NO_RESEND_AFTER_A_RAISE volume/membership/Committer 'if (overtakenByOwnRaise) {' 'if (false) {'
# A cloned disk gets no replica. The gateway and the planner each see to that.
under DISK_CLONED AGENT_KILLED
mutant CLONE_TAKES_OVER operator/gateway/PoolObserver 'if (owner.isPresent()) {' 'if (false) {' \
  operator/planner/view/ClusterView 'PoolOwners::of' '(first, second) -> first.ready() ? first : second'
# The store notices an earlier scratch, and a disk that is put back while it is open.
under SCRATCH_PUT_BACK
mutant NO_CHECK_OF_THE_SCRATCH store/format/ScratchMemory 'whole && continues ?' \
  'whole && offset > found.tailEnd() && found.skipTo(offset) || whole && continues ?' \
  store/format/ScratchMemory 'public int tailBytes() {' \
  'boolean skipTo(long end) { memory.set(JAVA_LONG, TAIL_END_AT, end); return true; } public int tailBytes() {'
under PUT_BACK_UNDER_THE_AGENT
mutant NO_CHECK_BEFORE_APPEND store/journal/Journal 'checkEnd(first.step());' ''
under PUT_BACK_UNDER_THE_AGENT
mutant NO_CHECK_IN_PROBE store/io/ThinPool 'journal.checkEnd(' \
  '((java.util.function.Consumer<Runnable>) Runnable::run).accept('

# Reverts.

# A replica marks what its revert changes, and does so first.
under REVERT_MISSED_FOR_GOOD
mutant NO_MARKS_AT_REVERT replica/Layers 'head.addMarks(changed,' 'head.addMarks(new RoaringBitmap(),'
under REVERT_MISSED_FOR_GOOD
mutant MARKS_AFTER_REVERT replica/Layers 'head.addMarks(changed,' 'pool.revertReplica(head.id(), copy.id(), label,' \
  replica/Layers 'pool.revertReplica(head.id(), copy.id(), label, done);' 'head.addMarks(changed, done);'
# Those marks stay while a member is away, and go at once otherwise.
under REVERT_MISSED_FOR_GOOD
mutant REVERT_ALWAYS_CLEARS volume/repair/MarkCleaner 'openWindow(() -> round(() -> round(() -> {' \
  'openWindow(() -> round(() -> round(() -> { replicas.sendToAll(Op.CLEAR_MARKS, () -> {});'
under ATTACH_AFTER_A_REVERT
mutant REVERT_KEEPS_MARKS volume/Preparation 'set.cleaner().clearBeforeServing(next)' 'next.run()'
# A revert is alone in its replica's store.
under DROP_DURING_A_REVERT
mutant NO_REVERT_BARRIER replica/RevertBarrier 'requestsInStore > 0 &&' 'false &&'
# No earlier change starts again after it.
under REVERT_OVER_A_COPY
mutant CHANGES_OUTLIVE_REVERT volume/snapshot/RevertScheduler 'requests.abandonChanges();' ''
# Its end waits for minReplicas.
under REVERT_BELOW_MIN_REPLICAS
mutant REVERT_IGNORES_MINIMUM volume/snapshot/RevertScheduler ' && requests.enoughReplicas()' ''
# A new revert makes the volume open again.
under REVERT_OVER_A_COPY
mutant NO_REOPEN_FOR_REVERT volume/snapshot/RevertScheduler \
  'case State.Running(Revert revert) -> !asksFor(newer, revert);' 'case State.Running _ -> false;'
# It takes the sweep's place, and a joiner does it too, even in a full pool.
under CRASH_DURING_A_REVERT
mutant SWEEP_BEFORE_REVERT volume/Preparation 'if (!reverts.tryInstantRevert(' 'if (true || !reverts.tryInstantRevert(' \
  volume/Preparation 'private final Repairs repairs;' 'private final Repairs repairs; io.stowage.loop.Scope scope;' \
  volume/Preparation 'this.prepared = prepared;' 'scope = context.scope();
    this.prepared = () -> scope.schedule(java.time.Duration.ofSeconds(1), () -> {
      if (!reverts.tryInstantRevert(prepared)) prepared.run();
    });'
under REVERT_MISSED_IN_A_FULL_POOL
mutant JOINER_COPIES_REVERT volume/repair/ReplicaRebuild 'if (!due || !possible) {' 'if (true) {'
under REVERT_MISSED_IN_A_FULL_POOL
mutant JOINER_WAITS_FOR_ROOM operator/planner/SnapshotRules 'withMissedRevert(true)' 'withMissedRevert(false)'
# Only agents with the feature are asked.
under REVERT_ASKED SNAPSHOT_ASKED
mutant REVERT_WITHOUT_FEATURE volume/snapshot/RevertScheduler 'allMatch(Link::canRevert)' 'allMatch(_ -> true)'
under REVERT_ASKED SNAPSHOT_ASKED REPLICA_COUNT_CHANGED
mutant JOINER_WITHOUT_FEATURE volume/repair/ReplicaRebuild 'joiner.canRevert()' 'true'

# Costs and timers.

under DISCARD_WHILE_ONE_IS_AWAY
mutant REBUILD_WALKS_HOLES volume/repair/LayerCopy 'RoaringBitmap.andNot(among, joinerEmpty)' 'among' \
  volume/repair/LayerCopy 'joinerEmpty.contains(first, limit)' 'false'
under DISCARD_BEFORE_A_CRASH
mutant SWEEP_WALKS_HOLES volume/repair/Sweep 'unreconciled.and(allocated);' ''
# A hole on the source is not enough: the joiner may still have data there.
under DISCARD_WHILE_ONE_IS_AWAY
mutant REBUILD_SKIPS_UNMAPS volume/repair/LayerCopy 'unmatched.or(RoaringBitmap.andNot(among, joinerEmpty));' ''
# A later layer costs only its changed blocks, and its new holes are among them.
under SNAPSHOTS_WHILE_ONE_IS_AWAY
mutant REBUILD_COMPARES_LAYERS volume/repair/RangeRepair 'source.listsChanges() &&' 'false &&'
under SNAPSHOTS_WHILE_ONE_IS_AWAY
mutant REBUILD_COPIES_SHARED volume/repair/RangeRepair 'ByteRange.without(changed, holes)' 'data'
under SNAPSHOTS_WHILE_ONE_IS_AWAY
mutant REBUILD_SKIPS_NEW_HOLES volume/repair/RangeRepair 'holes.forEach(hole -> unmap(sink, hole, changes));' ''
# Where a snapshot has stopped a copy, the joiner does not hold that snapshot yet.
under SNAPSHOT_DURING_A_REBUILD
mutant REBUILD_TRUSTS_ITS_BASE volume/repair/LayerCopy '&& !base.unmatched().intersects(first, limit)' ''
# An agent without the feature is never asked for a list of changes.
under SNAPSHOT_ASKED STREAM_BROKEN
mutant LISTS_FROM_OLDER_AGENTS volume/repair/RangeRepair 'source.listsChanges() &&' ''
# A source that fails while it lists its changes is replaced by another.
under SOURCE_DIES_WHILE_IT_LISTS
mutant REBUILD_TRUSTS_A_LOST_LIST volume/repair/RangeRepair 'retry = source.down();' ''
under SCRUB_WITH_LITTLE_MEMORY
mutant REPAIR_WITHOUT_BUDGET volume/repair/RangeScanFactory 'budgetFor(kind),' 'new Budget(1 << 30),'
under REVERT_WHILE_ONE_IS_AWAY
mutant REVERT_STARVES_REBUILD volume/repair/RangeScanFactory 'memory.commands()' 'memory.repair()'
under STREAM_BROKEN FORCED_ATTACH SCRUB
mutant REPAIR_KEEPS_MEMORY loop/Scope 'cleanups.forEach(Runnable::run);' ''
under FLOOD_A_PAUSED_VOLUME
mutant BUDGET_WITHOUT_LIMIT memory/Budget 'return (!group.isFull() ||' 'return true || (!group.isFull() ||'
under JUMP_THE_CLOCK_WHILE_ONE_IS_AWAY
mutant WALL_CLOCK_TIMERS operator/planner/PlannerDriver 'advanceTo(steadyClock.instant())' 'advanceTo(now)'
under HANG_THE_LOCAL_DISK
mutant NO_DEADLINE_FOR_A_DISK volume/link/Watchdog 'ages[i] >= LATE_TICKS && link.up()' 'false && link.up()'

# Moves.

# A replica retires only once its replacement is in sync.
under REPLICA_MOVED
mutant RETIRES_BEFORE_THE_COPY operator/planner/ReplicaRules '!stays(replica) && set.replaces(goodAndStaying(), replica)' '!stays(replica)'
# The target checks for itself that enough others work, since the planner's order may be stale.
under REPLACEMENT_DIES
mutant TARGET_TRUSTS_RETIRE volume/link/Redundancy 'ReplicaSet.countNodes(others) >= Math.max(1, replicasWanted)' '!others.isEmpty()'
# Two replicas on one node count as one.
under DRAIN_WITHIN_A_NODE
mutant TARGET_COUNTS_A_NODE_TWICE volume/link/ReplicaSet 'inSyncNodes = countNodes(links);' 'inSyncNodes = links.size();'
under DRAIN_WITHIN_A_NODE
mutant PLANNER_COUNTS_A_NODE_TWICE operator/planner/ReplicaRules \
  'candidates.removeIf(replica -> set.excludes(replica, next));' 'candidates.remove(next);'
under REPAIR_DURING_A_MOVE
mutant MOVE_NEVER_PAUSES operator/planner/RepairRules 'replica.queued() && replica.rebuilding()' 'false'

# Groups and freezes.

# Writes wait from a member's snapshot until its release.
under OVERLAPPING_GROUPS
mutant NO_HOLD volume/snapshot/SnapshotHolds 'locks.release(hold.barrier());' '' \
  volume/snapshot/SnapshotHolds 'Loop.Timer limit =' 'locks.release(barrier); Loop.Timer limit ='
# A release needs the holds of all members.
under OVERLAPPING_GROUPS
mutant RELEASE_WITHOUT_THE_OTHERS operator/planner/GroupRules 'group.round();' 'Optional.of("any");'
# A hold that ran out proves nothing.
under GROUP_MEMBER_TOO_LATE
mutant ROUND_IGNORED operator/planner/view/GroupView 'rounds.size() > 1' 'false' \
  operator/planner/view/GroupView 'outcome.round().isEmpty()' 'false'
# Nor do the holds of different rounds.
under KILL_AT_A_RELEASE
mutant ROUNDS_NOT_COMPARED operator/planner/view/GroupView 'rounds.size() > 1' 'false'
# A release ends only the hold that it names.
under KILL_AT_A_RELEASE
mutant STALE_RELEASE_ACCEPTED volume/snapshot/SnapshotHolds \
  'getReleasedSerial() == pending.snapshot().getSerial()' 'getReleasedSerial() != 0'
# A hold ends without the control plane.
under GROUP_LOSES_THE_CONTROL_PLANE
mutant HOLD_WITHOUT_LIMIT volume/snapshot/SnapshotHolds '() -> endHold("")' '() -> {}'
# The barrier waits for the freeze.
under OVERLAPPING_GROUPS
mutant NO_WAIT_FOR_THE_FREEZE volume/snapshot/SnapshotScheduler 'freeze.start(freezes, volume.name(), flush);' \
  'freeze.start(freezes, volume.name(), () -> {}); flush.run();'
# Only the answer to the thaw says that the freeze has lasted.
under INTERRUPTED_FREEZES
mutant THAW_ANSWER_IGNORED volume/snapshot/Freeze 'answer.isEmpty() ? ""' 'true ? ""'
# A freeze ends with its incarnation.
under INTERRUPTED_FREEZES
mutant FREEZE_OUTLIVES_ITS_TARGET volume/snapshot/Freeze 'scope.addCleanup(cleanup);' ''

# The sizes of snapshots, and their limit.

under REACH_THE_SNAPSHOT_LIMIT
mutant NO_SNAPSHOT_LIMIT operator/planner/SnapshotSpaceLimit 'heldBytes(volume) >= limitBytes' 'heldBytes(volume) > limitBytes'
under REACH_THE_SNAPSHOT_LIMIT
mutant REFUSES_BY_A_STALE_COUNT operator/planner/SnapshotSpaceLimit '!staying.contains(size.serial())' 'false'
under REACH_THE_SNAPSHOT_LIMIT
mutant WRITES_ARE_NOT_COUNTED node/SnapshotCounts 'layer.mapVersion()' '0'
under SHARE_AN_OLD_SNAPSHOT
mutant CLONES_ARE_NOT_COUNTED node/SnapshotCounts 'ownSizes.remove(serial);' ''
under SHARE_AN_OLD_SNAPSHOT
mutant ONLY_NEIGHBOURS_ARE_COUNTED node/SnapshotCounts 'poolVersion == presentPoolVersion' 'true'

# The upgrade of a pool of format 1.

# The new superblock follows a flush of all that it names.
under UPGRADE
mutant NO_FLUSH_BEFORE_UPGRADE store/format1/Upgrade 'disk.flushIfWritten(() -> switchTo(root, then))' \
  'switchTo(root, then)'
# The old log stays whole until both superblocks are new.
under UPGRADE
mutant JOURNAL_BEFORE_UPGRADE store/format1/Upgrade 'RootSector.writeBoth(disk, root, () -> {' \
  'io.stowage.store.journal.Frames.reserve(disk, root.geometry(), () -> {}); RootSector.writeBoth(disk, root, () -> {'
# Both old superblocks name the log that was read, before the other log is overwritten.
under UPGRADE
mutant NO_RENEWAL_BEFORE_UPGRADE store/open/PoolLoader 'settle(old, stale,' 'settle(old, List.of(),'
# What a killed process has left in the disk's cache is flushed before its tables are written.
under UPGRADE
mutant NO_FLUSH_BEFORE_TABLES store/open/PoolLoader 'disk.flushIfWritten(unlessFailed(() -> renewSuperblocks(' \
  'host.loop().execute(unlessFailed(() -> renewSuperblocks('
# The tables in the scratch reach the disk, with the writes in flight that have landed.
under UPGRADE
mutant UPGRADE_DROPS_TABLES store/format1/Upgrade 'scratch.writeTables(disk, writeNew);' 'writeNew.run();'
under UPGRADE
mutant UPGRADE_DROPS_WRITES store/format1/ExtentScratch 'memory.set(JAVA_INT, entries + entry, found[i]);' ''
# An upgraded pool counts as closed, so the upgrade itself flags a power cut.
under UPGRADE
mutant UPGRADE_HIDES_POWER_CUT store/format1/Upgrade 'replica.flags(CatalogEntry.ALL_FLAGS);' ''
# A member that lacks an extent of both its neighbours answers for no other.
under UPGRADE
mutant UPGRADE_TRUSTS_NEIGHBOURS store/format1/UpgradedCatalog 'inBetween.set(earlierEnd, run.rank());' ''
# Of the pages that share a block of a table, the earlier go first.
under UPGRADE
mutant NO_EARLIER_PAGE_FIRST store/edit/PageEditor 'page % inheritedPagesPerBlock > 0' 'false'

# Flushes that find nothing to do, carried checksums, and several loops.

# A replica that has answered a write or an unmap gets the next flush.
mutant NO_FLUSH_OF_WRITES volume/link/Link 'case WRITE, UNMAP, POISON ->' 'case UNMAP, POISON ->'
mutant NO_FLUSH_OF_UNMAPS volume/link/Link 'case WRITE, UNMAP, POISON ->' 'case WRITE, POISON ->'
# A flush covers only what was answered before it was sent.
mutant FLUSH_COVERS_LATER volume/link/Link 'request.changesBefore' 'changesAnswered'
# A replica verifies the checksums that a write carries, since the batch's own leaves the data out.
under FRAME_DAMAGED
mutant NO_CHECK_OF_CARRIED replica/FrameCodec ' || !checksums.match(batch, at + HEADER_BYTES)' ''
# Each page of a write gets its own part of them.
mutant CARRIED_FROM_THE_START store/io/Writes 'carried.copyOf(before, count)' 'carried.copyOf(0, count)'
# An agent that cannot take them gets none.
mutant CARRIED_TO_OLDER_AGENTS volume/link/Link 'takesChecksums ? checksums : null' 'checksums'
# A stream reaches another loop's pool only by messages, and those keep their order.
mutant NO_CROSSING node/routing/StreamRouter 'far.equals(StreamRouter.this)' 'true'
mutant NO_HANDOFF_ORDER loop/Handoff 'batch.forEach(' 'batch.reversed().forEach('

# The rules of backups.

# A pruner frees nothing while a later backup is being written.
under BACKUPS
mutant PRUNE_UNDER_A_WRITER backup/Pruner 'markers.stream().anyMatch(marker -> marker.compareTo(horizon) > 0)' \
  'markers.stream().anyMatch(marker -> marker.compareTo(horizon) > 0) && (markers = List.of()) == null'
# Nor does it free what a backup beyond its horizon has written.
under BACKUPS
mutant PRUNE_PAST_THE_HORIZON backup/GarbageSweep 'parts.group(1).compareTo(lastOwner) > 0' 'false'
# A writer that was overtaken writes no manifest.
under BACKUPS
mutant MANIFEST_WITHOUT_MARKER backup/BackupWriter 'store.get(marker, 1).isEmpty()' 'false'
# A backup whose base is gone is read before anything is freed.
under BACKUPS
mutant ORPHAN_IS_NO_ROOT backup/GarbageSweep '!ids.contains(note.detail())' 'false'
# The objects of a backup that is being restored stay.
under BACKUPS
mutant HOLD_IGNORED backup/Pruner '!kept.containsAll(heldIn(notes))' 'false'
# A key file stays while a backup needs it.
under BACKUPS
mutant KEY_GOES_WITH_ITS_OWNER backup/GarbageSweep 'root.seal().keyId().equals(keyId)' \
  'root.name().id().equals(KeyFile.ownerOf(keyId))'
# A rotation keeps the secret.
under BACKUPS
mutant ROTATION_MAKES_A_SECRET backup/format/KeyFile 'wrapping(secret, newKey, random)' \
  'wrapping(new byte[32], newKey, random)'
# A block that has become zeros leaves the index, also when the base's snapshot is gone.
under BACKUPS
mutant TRIM_NOT_BACKED_UP backup/PageWriter 'RoaringBitmap.or(allocated, index.blocks())' 'allocated'
# A block that leaves an old pack goes into a new one.
under BACKUPS
mutant REPACKED_INTO_NOTHING backup/PageWriter 'RoaringBitmap.or(change.withData, moved)' 'change.withData'
# A restore clears what the backup has no data for.
under BACKUPS
mutant HOLES_NOT_RESTORED backup/PackPages 'volume.clear(blocks.ranges(part));' ''

# Parity. The first five are the steps of the fold.

# A fold copies the rest of each row into hot.
under LOSE_NODES_IN_A_FOLD
mutant NO_FILL volume/parity/FoldBatch 'pieces.forEach(piece -> piece.fill(writes));' ''
# Hot is flushed before the shards are written.
under LOSE_NODES_IN_A_FOLD
mutant NO_HOT_FLUSH volume/parity/FoldBatch 'replicas.flushChanged(this::writeShards);' 'writeShards();'
# The parity is written with the data.
under LOSE_NODES_IN_A_FOLD
mutant NO_PARITY_WRITE volume/parity/FoldBatch 'changes.add(zeros ? Op.UNMAP : Op.WRITE, row.number, block);' ''
# The shards are flushed before hot is unmapped.
under LOSE_NODES_IN_A_FOLD
mutant NO_COLD_FLUSH volume/parity/ShardWriter 'if (mustFlush) {' 'if (mustFlush && !(sent.getClass().getName().contains("FoldBatch"))) {'
# No write reaches a row between the fold's read and its unmap.
under --parity STREAM_DELAYED DISK_STALLED
mutant NO_FOLD_LOCK volume/parity/FoldBatch 'pieces.forEach(piece -> piece.writeShards(round));' \
  'pieces.forEach(piece -> { piece.writeShards(round); with.locks().release(piece); });' \
  volume/parity/FoldBatch 'leaving.forEach(with.locks()::release);' \
  'leaving.stream().filter(piece -> !piece.written).forEach(with.locks()::release);' \
  volume/parity/FoldBatch 'rows.clear();' 'written = true;' \
  volume/parity/FoldBatch 'private boolean unfilled;' 'private boolean unfilled, written;'
# Hot is unmapped in the end.
under LOSE_NODES_IN_A_FOLD
mutant NO_HOT_UNMAP volume/parity/FoldBatch 'if (!with.map().mayHaveAny(run.start(), run.end())) {' 'if (true) {'
# A fold that finds a shard's pool full leaves its rows hot.
under --parity POOL_FILLED HOST_FILLED
mutant FULL_SHARD_IGNORED volume/parity/FoldBatch 'giveUp(_ -> full);' ''
# Hot borrows only up to a ceiling, at which a full shard is dropped.
under A_SHARD_STAYS_FULL
mutant NO_CEILING volume/parity/WriteBrake 'CEILING_BUDGETS = 4;' 'CEILING_BUDGETS = 4000;'
under A_SHARD_STAYS_FULL
mutant FULL_SHARD_KEPT volume/parity/FoldScheduler 'boolean drops = ' 'boolean drops = false && '
# An unmap durably frees the parity before it touches the data.
under LOSE_NODES_IN_AN_UNMAP
mutant NO_PARITY_FIRST volume/parity/ShardWriter '(Stripe.columnOf(shard) >= code.dataShards()) == parity' 'parity'
# An unmap frees cold at all.
under LOSE_NODES_IN_AN_UNMAP
mutant UNMAP_UNCOVERS_COLD volume/parity/ParityWriter 'rows.length() == 0 ? List.of()' 'true ? List.of()'
# The ends of an unmap get zeros.
under --parity STREAM_BROKEN
mutant UNMAP_ENDS_UNCOVER volume/parity/ParityWriter 'ParityReader.isZeros(data, block)' 'true'
# A row that has lost both parity and data to an unmap is finished.
under LOSE_NODES_IN_AN_UNMAP
mutant NO_VOID_RULE volume/parity/RowPlan 'case HOLE -> column < code.dataShards();' 'case HOLE -> true;'
# A request waits for the sweep of the shards too.
under LOSE_NODES_IN_AN_UNMAP
mutant NO_COLD_SWEEP volume/parity/ShardRepairer 'new ShardRepair(with, Request.HEAD,' 'if (true) done.run(); else new ShardRepair(with, Request.HEAD,'
# What was hot before an opening still is.
under --parity AGENT_KILLED
mutant HOT_MAP_STARTS_EMPTY volume/parity/HotMap 'end > unlistedFrom || ' ''
# A rebuild of a shard covers the marks and the data of all the others.
under --parity AGENT_KILLED STREAM_BROKEN
mutant ONE_SHARD_AS_SOURCE volume/link/Redundancy 'suffices(inSyncAndUp) ? inSyncAndUp :' 'suffices(inSyncAndUp) ? inSyncAndUp.subList(0, 1) :'
# A joining shard takes the live changes.
under --parity AGENT_KILLED STREAM_BROKEN DISK_STALLED
mutant JOINING_SHARD_MISSES_FOLDS volume/parity/ShardWriter 'layer == Request.HEAD ? shards.sinks()' 'false ? shards.sinks()'
# The shards get an empty layer for each snapshot from before a conversion.
under --parity REPLICA_COUNT_CHANGED SNAPSHOT_ASKED
mutant NO_EMPTY_LAYERS volume/parity/ParityLayout 'if (!shard.hasSnapshot(serial)) {' 'if (false) {'
# A backup's list of changes has those of the shards.
under PARITY_BACKUPS
mutant COLD_CHANGES_UNLISTED volume/parity/ParityChanges 'mask |= run.start() <= at ? 1 << column : 0;' ''

# Shared volumes.

# A target answers only under its lease.
under READ_FROM_A_REPLACED_TARGET
mutant NO_LEASE sharing/Lease 'leftNanos > 0 && waiting.isEmpty()' 'true'
# A new target outwaits the last one's lease.
under READ_FROM_A_REPLACED_TARGET
mutant NO_LEASE_WAIT volume/membership/Fencing 'if (leaseMayRun)' 'if (false)'
# A join ends the lease.
under READ_FROM_A_RESUMED_TARGET
mutant JOIN_KEEPS_LEASE sharing/SharedTarget 'lease.revoke();' ''
# A sharer's new stream ends its last.
under WRITE_ON_A_BROKEN_STREAM
mutant OLD_STREAM_GOES_ON sharing/SharedTarget 'earlier.close("the node has a newer stream");' ''
# A forwarder sends again what was not answered.
under --shared STREAM_BROKEN STREAM_DELAYED
mutant NO_RESEND sharing/Forwarder 'commands.forEach(Forwarder.this::hold);' ''
# COMPARE AND WRITE runs alone.
under --shared STREAM_BROKEN STREAM_DELAYED
mutant COMPARISON_NOT_ALONE scsi/TaskGate 'task.operation == Operation.COMPARE_AND_WRITE' 'false'
# A read-only sharer cannot write.
under --shared STREAM_BROKEN STREAM_DELAYED
mutant READ_ONLY_WRITES scsi/LogicalUnit 'task.nexus.readOnly && operation.changesUnit()' 'false'
# A sharer that has left the record is shut out.
under --shared DETACHED FORCED_ATTACH ASSIGNMENTS_DELAYED
mutant DETACHED_SHARER_GOES_ON sharing/SharedTarget 'stream.close("the volume was detached from the node");' '' \
  sharing/SharedTarget 'requireNonNull(sessions.remove(id)).logOutAll();' ''
# The end of a target fails no command.
under --shared DETACHED FORCED_ATTACH ASSIGNMENTS_DELAYED
mutant TARGET_END_FAILS_COMMANDS sharing/SharerStream 'Sense.UNIT_FAILED.equals(sense)' 'false'
# The target moves only when its node detaches.
under --shared DETACHED FORCED_ATTACH ASSIGNMENTS_DELAYED
mutant TARGET_BOUNCES operator/planner/SharerRules 'if (!attached ||' 'if (!best.node().equals(current) ||'
# A reservation is committed before it is answered.
under KEY_WITHOUT_A_CONTROL_PLANE
mutant RESERVATION_ANSWERED_EARLY volume/membership/SharingCommits 'Objects.equals(reservations(), wanted)' 'true'
# A new target loads the reservations.
under KEY_WITHOUT_A_CONTROL_PLANE
mutant RESERVATIONS_NOT_LOADED scsi/Reservations 'persistent.load(saved);' ''
# A power cut under a running consumer counts the consumers of every node.
under --shared POWER_CUT_SOME POWER_CUT_ONE
mutant ONLY_OWN_CONSUMER volume/membership/Membership '!sharing.withRunningConsumers(record).isEmpty()' 'bootIsRecorded()'
# A sharer that has lost writes is not served again in that boot.
under --shared POWER_CUT_SOME POWER_CUT_ONE
mutant LOST_WRITES_FORGOTTEN volume/membership/SharingCommits 'sharer.toBuilder().setFailed(true)' \
  'sharer.toBuilder().setLostWrites(false)'
