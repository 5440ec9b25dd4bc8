/*
 * Stowage's replication protocol, checked against promises 1 to 4.
 *
 * One block, N replicas, two targets (the volume may move from node 0 to node 1), and one record changed by
 * compare-and-set. Faults: a target crashes, a stream breaks, a replica restarts, a replica loses power, all
 * replicas lose power, a disk is put back to an earlier copy. A commit and its reply may each be delayed for
 * ever, which covers their loss.
 *
 * Run:
 *     spin -a -DN=2 -DFAULTS=3 replication.pml && gcc -O1 -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -E -w24
 * Expect "errors: 0". Add one -DNO_... switch to the spin line to remove a rule, and expect "errors: 1".
 * Print the failing sequence with the same switches (add -DBFS to gcc for the shortest):
 *     spin -t -DN=2 -DFAULTS=3 -DNO_... replication.pml
 *
 * Rules:
 *     NO_COMMIT_BEFORE_ACK  a drop is committed before acknowledging what the replica missed
 *     NO_CAS                a commit applies only to the epoch that its target last saw (needs -DMOVE)
 *     NO_CLOSE_OLD          a fence also ends the streams that are already open (needs -DMOVE)
 *     NO_ATTACH_WAITS       a volume counts as attached only when its new target has fenced (needs -DMOVE)
 *     NO_READ_WAITS         a read waits for an overlapping write to be acknowledged
 *     NO_REOPEN             a broken stream never resumes: the replica is dropped, or the volume opens again
 *     NO_STICKY_LOST        "I lost my cache" is durable, and outlives a restart
 *     NO_DROP_LOST          opening drops the replicas that lost their cache, unless all did
 *     NO_FLUSH_BEFORE_DROP  the survivors flush before a drop is committed
 *     NO_JOINER_COUNTS      a joiner counts as in-sync from the moment its commit is sent
 *     NO_COPY_LOCK          a rebuild's copy excludes writes to its range
 *     NO_OWN_MARKS          a partial rebuild also copies what the joiner itself has marked
 *     NO_INHERIT_MARKS      a joiner takes over its source's marks (needs -DN=3 -DSPARE)
 *     NO_CLEAR_AFTER_SWEEP  marks found at opening stay until their range is copied
 *     NO_CLEAR_IN_ORDER     a mark is not cleared if its range was written after the flush
 *     NO_RECOVER            after an etcd restore, the record is taken from all the pools (needs -DRESTORE)
 *     NO_CHECK_AT_OPENING   opening never serves from a replica that went back in time (needs -DPUT_BACK)
 *     NO_CHECK_AT_REJOIN    a joiner that went back in time is copied whole (needs -DPUT_BACK)
 *     NO_RAISE_BEFORE_CLEAR marks clear only after two raises of the generation (needs -DPUT_BACK)
 * Options:
 *     PUT_BACK     replica 0's disk is copied, and may be put back, once. While it is in sync, that happens only after
 *                  the control plane, and a target that is opening, have heard of a later generation (use -DFAULTS=1)
 *     MOVE         the volume may be attached to node 1 while node 0's target runs on (use -DFAULTS=1)
 *     SPARE        the last replica starts blank and outside the volume
 *     RESTORE      etcd may go back to its first record, once, while no target runs
 *     CLIENT_ONLY  report only what a client can see, not the replicas' inner state
 *     STALE_READS  also check the reads of a deposed target (needs -DMOVE). This fails: there is no lease.
 *
 * Bounds: N replicas (2 or 3), FAULTS faults, WRITES writes, EPOCHS changes of the record. N=3 with FAULTS=2
 * needs -DEPOCHS=4 to fit in 2 GB.
 *
 * Not modelled: liveness, several blocks, snapshots, checksums, allocation, minReplicas, and giving up on an
 * unreachable replica when all the others lost their cache (here the target waits).
 */

#ifndef N
#define N 2
#endif
#ifndef FAULTS
#define FAULTS 3
#endif
#ifndef WRITES
#define WRITES 2
#endif
#ifndef EPOCHS
#define EPOCHS 5
#endif

/* Sets of replicas, and sets of values, are bit masks. Write number v writes the value v. */
#define BIT(i)       (1 << (i))
#define HAS(set, i)  (((set) & BIT(i)) != 0)
#define WITHIN(a, b) (((a) & ~(b)) == 0)
#define ALL          (BIT(N) - 1)
#ifdef SPARE
#define FIRST        (ALL >> 1)
#else
#define FIRST        ALL
#endif

mtype = { Down, Fencing, Serving,                   /* a target's phase */
          Idle, Write, Flush, Repair, Clear, Raise, /* what it is sending */
          Sent, Applied,                            /* its commit, unless Idle */
          Behind, Copying, Copied, Proposed };      /* its joiner, unless Idle */

/* The record. Members are the volume's replicas, in-sync or not. */
byte epoch, attached, inSync = FIRST, members = FIRST;

/* The replicas. All but `cache` is durable. */
byte cache[N], disk[N], seenEpoch[N], seenInSync[N];
byte marked, lost, blank = ALL & ~FIRST;

/*
 * Generations. With one copy, all that matters of replica 0's generation is whether it is later than the copy's, and who
 * has heard so.
 */
bool copied, putBack;
byte copyDisk, copyEpoch;
bool copyMarked, copyLost, copyBlank;
bool later;                 /* replica 0 has such a generation */
bool recordHeard;
byte heardBy;               /* the replicas whose labels say so */

typedef Target {
    mtype phase = Down;
    byte known, view;       /* the epoch and the in-sync set that it last learned */
    byte streams;           /* replicas that it can reach */
    mtype op = Idle;
    byte value, todo;       /* todo: replicas that have not applied op yet */
    bool suspect;           /* the block was marked at opening and is not repaired yet */
    bool flushed;           /* nothing was written since the last flush */
    bool heard;             /* it knows that replica 0 had a generation later than the copy's */
    byte raises;            /* since the last change or commit, up to two */
    mtype commit = Idle;
    byte proposal;
    mtype join = Idle;
    byte joiner, copy;      /* joiner: a set of at most one */
    bool late               /* for checking only: the write began after this target was deposed */
}
Target target[2];
#define T target[t]

/* What the client may expect. The protocol never reads these. */
byte readable = 1;          /* values that a read may return */
byte durable = 1;           /* values that may remain after a power cut */
byte holders;               /* in-sync replicas that took the last acknowledged write, with power since */
bool moved;                 /* the volume is attached to node 1 */
byte writes, faults;
#define DEPOSED (t == 0 && moved)

#ifdef NO_COMMIT_BEFORE_ACK
#define NEEDED ((T.commit == Idle -> T.view : T.proposal) | T.joiner)
#else
#define NEEDED (T.view | T.joiner)
#endif
#define READY   (T.phase == Serving && T.op == Idle)
#define DONE(o) (T.op == o && (T.todo & NEEDED) == 0)
#define WENT_BACK (T.heard && !later -> 1 : 0)      /* as a set */
#ifdef NO_CHECK_AT_OPENING
#define REFUSED 0
#else
#define REFUSED WENT_BACK
#endif
#define HEALTHY (T.view & T.streams & ~lost & ~REFUSED)

byte i = N;                 /* a loop index: always N between steps */

inline send(o, v) { T.op = o; T.value = v; T.todo = T.view | T.joiner }
inline finish()   { T.op = Idle; T.value = 0; T.todo = 0; T.late = false }
inline endJoin()  { T.join = Idle; T.joiner = 0; T.copy = 0 }
inline propose(set) { T.commit = Sent; T.proposal = set }
inline flush(set) { for (i : 0 .. N - 1) { disk[i] = (HAS(set, i) -> cache[i] : disk[i]) } }

inline store(r) {
    seenEpoch[r] = T.known;
#ifdef RESTORE
    seenInSync[r] = T.view
#endif
}

inline disconnect(set) {
    target[0].streams = target[0].streams & ~(set);
    target[1].streams = target[1].streams & ~(set)
}

inline fence(r) {
#ifndef NO_CLOSE_OLD
    disconnect(BIT(r));
#endif
    store(r);
    T.heard = T.heard || HAS(heardBy, r);
    T.streams = T.streams | BIT(r)
}

inline cutPower(set) {
    for (i : 0 .. N - 1) { cache[i] = (HAS(set, i) -> disk[i] : cache[i]) }
    lost = lost | (marked & (set));
    holders = holders & ~(set);
    disconnect(set)
}

/* What a target does with the volume as a whole. */
active [2] proctype Volume() {
    byte t = _pid;
    do
    :: d_step { T.phase == Down && attached == t && epoch < EPOCHS ->
        epoch++; T.known = epoch; T.view = inSync; T.phase = Fencing; T.heard = recordHeard;
        printf("target %d opens at epoch %d with set %d\n", t, epoch, inSync) }

    /* Serve once every in-sync replica is fenced. If all lost their cache, the writer is told. */
    :: d_step { (T.phase == Fencing && T.commit == Idle && WITHIN(T.view, T.streams & ~REFUSED)
#ifndef NO_DROP_LOST
            && (HEALTHY == T.view || HEALTHY == 0)
#endif
        ) ->
        if
        :: HEALTHY == 0 ->
            lost = lost & ~T.view;
            readable = (holders == 0 -> durable : readable);
            printf("target %d finds that every cache was lost\n", t)
        :: else
        fi;
        T.phase = Serving; T.suspect = (marked & T.view) != 0; moved = moved || t == 1;
        printf("target %d serves\n", t) }

    :: d_step { (READY && !T.suspect && writes < WRITES
#ifndef NO_COPY_LOCK
            && T.join != Copying
#endif
        ) ->
        writes++; send(Write, writes); T.late = DEPOSED; T.raises = 0;
#ifndef NO_CLEAR_IN_ORDER
        T.flushed = false;
#endif
        if
        :: !DEPOSED -> readable = readable | BIT(writes); durable = durable | BIT(writes)
        :: else
        fi;
        printf("target %d sends write %d\n", t, writes) }

    :: d_step { DONE(Write) ->
        printf("target %d acknowledges write %d\n", t, T.value);
        assert(!T.late);                                                    /* promise 4 */
        if
        :: !DEPOSED -> readable = BIT(T.value); holders = T.view & T.streams
        :: else
        fi;
        finish() }

    :: d_step { READY && !T.flushed -> send(Flush, 0) }
    :: d_step { DONE(Flush) ->
        durable = (DEPOSED -> durable : readable); T.flushed = true; finish();
        printf("target %d acknowledges a flush\n", t) }

    :: d_step { DONE(Repair) -> T.suspect = false; T.raises = 0; finish() }

#ifdef PUT_BACK
    /* A raise also tells each replica what the target has heard so far. */
    :: d_step { READY && T.flushed && T.raises < 2 -> send(Raise, T.heard) }
    :: d_step { DONE(Raise) -> T.heard = T.heard || (later && HAS(T.view & T.streams, 0)); T.raises++; finish() }
#endif

    :: d_step { (READY && T.flushed && T.view == members && T.commit == Idle && (marked & T.view) != 0
#if defined(PUT_BACK) && !defined(NO_RAISE_BEFORE_CLEAR)
            && T.raises == 2
#endif
#ifndef NO_CLEAR_AFTER_SWEEP
            && !T.suspect
#endif
        ) -> send(Clear, 0) }
    :: d_step { DONE(Clear) -> finish() }

#ifndef NO_FLUSH_BEFORE_DROP
    :: d_step { T.phase != Down && T.commit == Idle && HEALTHY != 0 && HEALTHY != T.view ->
        flush(HEALTHY); propose(HEALTHY); T.streams = T.streams & (T.proposal | T.joiner);
        printf("target %d flushes and proposes set %d\n", t, T.proposal) }
#endif

    /* The gateway performs the commit; later, perhaps, the target hears of it and tells the replicas. */
    :: d_step { (T.commit == Sent && epoch < EPOCHS
#ifndef NO_CAS
            && T.known == epoch
#endif
        ) ->
        epoch++; inSync = T.proposal; T.known = epoch; T.commit = Applied;
        recordHeard = recordHeard || T.heard;
        printf("record: epoch %d, set %d\n", epoch, inSync) }
    :: d_step { (T.commit == Applied
#ifdef RESTORE
            && WITHIN(T.proposal, T.streams)
#endif
        ) ->
        T.view = T.proposal; T.proposal = 0; T.commit = Idle; T.todo = T.todo & NEEDED;
        for (i : 0 .. N - 1) { if :: HAS(T.view & T.streams, i) -> store(i) :: else fi }
        T.raises = 0; if :: T.op == Raise -> finish() :: else fi;
        if :: T.join == Proposed -> endJoin() :: else fi }

    :: d_step { (T.join != Idle && !WITHIN(T.joiner, T.streams)
#ifndef NO_JOINER_COUNTS
            && T.join != Proposed
#endif
        ) -> T.todo = T.todo & ~T.joiner; endJoin(); printf("target %d gives up on its joiner\n", t) }

    /* A crash. Opening again after a broken stream is the same step. */
    :: d_step { T.phase != Down && faults < FAULTS ->
        faults++; finish(); endJoin();
        T.phase = Down; T.known = 0; T.view = 0; T.streams = 0;
        T.suspect = false; T.flushed = false; T.commit = Idle; T.proposal = 0; T.heard = false; T.raises = 0;
        printf("target %d crashes\n", t) }
    od
}

/* What target t does with replica r. */
active [2 * N] proctype Stream() {
    byte t = (_pid - 2) / N, r = (_pid - 2) % N;
#define UP     HAS(T.streams, r)
#define SOURCE (UP && HAS(T.view, r))
    do
    :: d_step { (HAS(T.view, r) && !UP && T.known >= seenEpoch[r] && T.commit == Idle
#ifndef NO_REOPEN
            && T.phase == Fencing
#endif
        ) -> fence(r); printf("target %d fences replica %d\n", t, r) }

    :: d_step { UP && HAS(T.todo, r) ->
        T.todo = T.todo & ~BIT(r);
        if
        :: T.op == Write  -> marked = marked | BIT(r); cache[r] = T.value
        :: T.op == Flush  -> disk[r] = cache[r]
        :: T.op == Clear  -> marked = marked & ~BIT(r)
        :: T.op == Raise  ->
            later = later || (copied && r == 0 && HAS(T.view, r)); heardBy = heardBy | (T.value -> BIT(r) : 0)
        :: T.op == Repair ->
            marked = marked | BIT(r); cache[r] = T.value; disk[r] = T.value; lost = lost & ~BIT(r)
        fi;
        printf("replica %d applies %e from target %d\n", r, T.op, t) }

    :: d_step { (SOURCE && T.phase == Serving && !T.suspect
#ifndef NO_READ_WAITS
            && T.op != Write
#endif
#ifndef STALE_READS
            && !DEPOSED
#endif
        ) ->
        printf("target %d reads %d from replica %d\n", t, cache[r], r);
        assert(HAS(readable, cache[r]));                                    /* promise 3 */
        readable = BIT(cache[r]) | (T.op == Write -> BIT(T.value) : 0) }

    :: d_step { SOURCE && READY && T.suspect && !HAS(lost, r) ->
        send(Repair, cache[r]); printf("target %d repairs from replica %d\n", t, r) }

#ifdef NO_FLUSH_BEFORE_DROP
    :: d_step { HAS(T.view & ~HEALTHY, r) && T.view != BIT(r) && T.commit == Idle && !(UP && HEALTHY == 0) ->
        propose(T.view & ~BIT(r)); T.streams = T.streams & ~BIT(r);
        printf("target %d proposes set %d\n", t, T.proposal) }
#endif

    /* Rebuild: r starts to take live writes... */
    :: d_step { (READY && !T.suspect && T.join == Idle && T.commit == Idle && !HAS(T.view, r)
            && T.known >= seenEpoch[r]) ->
        fence(r); members = members | BIT(r); T.joiner = BIT(r); T.join = Behind; T.flushed = false;
        T.raises = 0;
        printf("replica %d starts to join target %d\n", r, t) }
    /* ...r, as the source, reads the block if the marks call for it... */
    :: d_step { SOURCE && READY && T.join == Behind ->
        if
        :: (HAS(marked, r) || (blank & T.joiner) != 0
#ifndef NO_CHECK_AT_REJOIN
            || (WENT_BACK & T.joiner) != 0
#endif
#ifndef NO_OWN_MARKS
            || (marked & T.joiner) != 0
#endif
            ) -> T.join = Copying; T.copy = cache[r]; printf("rebuild reads %d from replica %d\n", cache[r], r)
        :: else -> T.join = Copied; printf("rebuild finds nothing to copy\n")
        fi }
    /* ...r, as the joiner, takes the copy, flushes, and is proposed. */
    :: d_step { UP && T.joiner == BIT(r) && T.join == Copying ->
#ifndef NO_INHERIT_MARKS
        marked = marked | BIT(r);
#endif
        cache[r] = T.copy; T.copy = 0; T.join = Copied; printf("replica %d takes the copy\n", r) }
    :: d_step { UP && T.joiner == BIT(r) && T.join == Copied && T.commit == Idle ->
        disk[r] = cache[r]; lost = lost & ~BIT(r); blank = blank & ~BIT(r);
        later = later || (copied && r == 0); T.heard = T.heard || (copied && r == 0);
        heardBy = heardBy | (T.heard -> BIT(r) : 0);
        T.join = Proposed; propose(T.view | BIT(r));
        printf("target %d proposes set %d\n", t, T.proposal) }
    od
}

/* What happens to replica r. To its target, a partition and a restart both look like a broken stream. */
active [N] proctype Fault() {
    byte r = _pid - 2 - 2 * N;
    do
    :: d_step { faults < FAULTS ->
        faults++; disconnect(BIT(r));
#ifdef NO_STICKY_LOST
        lost = lost & ~BIT(r);
#endif
        printf("replica %d restarts\n", r) }
    :: d_step { faults < FAULTS -> faults++; cutPower(BIT(r)); printf("replica %d loses power\n", r) }
    :: d_step { faults < FAULTS && disk[r] != cache[r] ->
        faults++; disk[r] = cache[r]; cutPower(BIT(r)); printf("replica %d writes back, then loses power\n", r) }
    :: d_step { faults < FAULTS && disk[r] != cache[r] ->
        faults++; disk[r] = cache[r]; cutPower(ALL); printf("replica %d writes back, then all lose power\n", r) }
    od
}

/* Every in-sync replica has what was acknowledged or read, or says that it lost its cache; and what was flushed. */
#define UNAWARE(t) (target[t].phase == Fencing && !target[t].heard)
#define COUNTS(r)  (HAS(inSync, r) && !(r == 0 && recordHeard && !later))
#define KEEPS_1(r) (!COUNTS(r) || HAS(lost, r) || HAS(readable, cache[r]))
#define KEEPS_2(r) (!COUNTS(r) || HAS(durable, disk[r]))
#define PROMISE_1  (KEEPS_1(0) && KEEPS_1(1) && KEEPS_1(N - 1))
#define PROMISE_2  (KEEPS_2(0) && KEEPS_2(1) && KEEPS_2(N - 1))

active proctype Cluster() {
    bool restored;
    do
#ifdef MOVE
    :: d_step { attached == 0 && epoch < EPOCHS ->
        attached = 1; epoch++;
#ifdef NO_ATTACH_WAITS
        moved = true;
#endif
        printf("record: attached to node 1\n") }
#endif
    :: d_step { faults < FAULTS -> faults++; cutPower(ALL); printf("all replicas lose power\n") }
#ifdef RESTORE
    :: d_step { !restored && target[0].phase == Down && target[1].phase == Down ->
        restored = true; epoch = 0; inSync = FIRST;
#ifndef NO_RECOVER
        for (i : 0 .. N - 1) {
            if :: seenEpoch[i] > epoch -> epoch = seenEpoch[i]; inSync = seenInSync[i] :: else fi
        }
#endif
        printf("etcd is restored: epoch %d, set %d\n", epoch, inSync) }
#endif
#ifdef PUT_BACK
    :: d_step { !copied ->
        copied = true; copyDisk = cache[0]; copyEpoch = seenEpoch[0];
        copyMarked = HAS(marked, 0); copyLost = HAS(lost, 0); copyBlank = HAS(blank, 0);
        printf("replica 0 is copied\n") }
    :: d_step { later && !recordHeard -> recordHeard = true; printf("replica 0 reports its generation\n") }
    :: d_step { copied && !putBack &&
            (recordHeard && !UNAWARE(0) && !UNAWARE(1) || !HAS(inSync | target[0].proposal | target[1].proposal, 0)) ->
        putBack = true; later = false; disk[0] = copyDisk; seenEpoch[0] = copyEpoch; heardBy = heardBy & ~1;
        marked = marked & ~1 | copyMarked; lost = lost & ~1 | copyLost; blank = blank | copyBlank;
        cutPower(1); printf("replica 0 is put back\n") }
#endif
#ifndef CLIENT_ONLY
    :: d_step { !PROMISE_1 -> assert(false) }
    :: d_step { !PROMISE_2 -> assert(false) }
#endif
    od
}
