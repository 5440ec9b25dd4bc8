package io.stowage.csi.controller;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What becomes of the parameters of Longhorn, OpenEBS, LINSTOR, Ceph and Portworx, so that their classes carry over.
 * One is ignored only if no data and no promise of safety depends on it. Names here are in lower case.
 */
final class ForeignParameters {
    /** The decision about one parameter. */
    sealed interface Verdict {}

    /** The parameter in Stowage's own terms. One that no other driver has comes back unchanged. */
    record Equal(String name, String value) implements Verdict {}

    record Harmless() implements Verdict {}

    record Refused(String why) implements Verdict {}

    /** Parameters that ask for something that Stowage does not do, unless they have a value that turns it off. */
    private record Lack(String why, Set<String> names) {}

    private static final List<String> VENDOR_PREFIXES = List.of(
            "linstor.csi.linbit.com/",
            "property.linstor.csi.linbit.com/",
            "snap.linstor.csi.linbit.com/",
            "openebs.io/",
            "csi.openstorage.org/");

    private static final Map<String, String> ALIASES = Map.of(
            "repl", "replicas",
            "replicacount", "replicas",
            "numberofreplicas", "replicas",
            "placementcount", "replicas",
            "autoplace", "replicas",
            "jiva-replica-count", "replicas",
            "datalocality", "locality",
            "snapshotmaxsize", "snapshotSpaceLimit");

    /** Mayastor's selectors, with a line of "key: value" for each label. */
    private static final Set<String> SELECTORS = words("poolaffinitytopologylabel nodeaffinitytopologylabel");

    /** A line or two for each driver: the names of its own pools, and the tuning of its own engine. */
    private static final Set<String> HARMLESS = words("""
            stalereplicatimeout dataengine disablerevisioncounter unmapmarksnapchainremoved replicaautobalance migratable
            replicasoftantiaffinity replicadisksoftantiaffinity snapshotmaxcount backuptargetname mkfsparams nfsoptions
            iotimeout nvmeiotimeout nvmenrioqueues nvmectrllosstmo nvmekeepalivetmo thin local maxsnapshots
            clonefsidasvolumeid cas-type cstorpoolcluster cstorvolumepolicy policy storage-pool volume-monitor
            storage volgroup vgpattern poolname thinprovision compression dedup recordsize volblocksize shared
            storagepool resourcegroup disklessstoragepool disklessonremaining allowremotevolumeaccess placementpolicy
            fsopts postmountxfsopts usepvcname overprovision
            clusterid pool datapool imageformat imagefeatures mounter mapoptions unmapoptions volumenameprefix
            io_profile priority_io io_priority journal nodiscard sharedv4
            """);

    /** Names that are harmless with these values only. */
    private static final Map<String, Set<String>> HARMLESS_VALUES = Map.of(
            "protocol", words("nvmf"),
            "fs", words("ext4"),
            "encryptiontype", words("block"),
            "replicasondifferent", words("kubernetes.io/hostname"),
            "nodespreadtopologykey", words("kubernetes.io/hostname"),
            "replicazonesoftantiaffinity", words("enabled ignored"),
            "datalayout.type", words("replicated"),
            "datalayout.mode", words("raid1"));

    private static final Set<String> YES = words("true yes 1");
    private static final Set<String> OFF = Set.of("", "false", "no", "none", "disabled", "ignored", "[]");
    private static final Set<String> ON = words("true enabled freeze");
    private static final Lack FREEZING = new Lack(
            "belongs in a VolumeSnapshotClass, as freeze: \"true\"", words("quiescefs freezefilesystemforsnapshot"));
    private static final List<Lack> LACKS = List.of(
            FREEZING,
            new Lack(
                    "asks for keys from a KMS: name a Secret in csi.storage.k8s.io/node-stage-secret-name",
                    words("encryptionkmsid")),
            new Lack("asks to encrypt single files, and Stowage encrypts whole volumes", words("encryptiontype")),
            new Lack(
                    "asks for data to start from: use a claim's dataSource, or 'stowage backup restore'",
                    words("frombackup datasource backingimage backingimagedatasourcetype"
                            + " backingimagedatasourceparameters backingimagechecksum")),
            new Lack(
                    "asks for scheduled backups or snapshots: use a BackupPolicy",
                    words("recurringjobs recurringjobselector snap_schedule snap_interval")),
            new Lack(
                    "restricts where replicas go: use poolSelector",
                    words("diskselector nodeselector nodelist replicasonsame poolhastopologykey nodehastopologykey"
                            + " poolaffinitytopologykey nodes zones racks")),
            new Lack(
                    "keeps replicas apart by more than their node, which Stowage cannot promise",
                    words("replicasondifferent xreplicasondifferent nodespreadtopologykey donotplacewithregex"
                            + " stsaffinitygroup")),
            new Lack("protects against deletion: use reclaimPolicy Retain", words("sticky")),
            new Lack("belongs in the class's mountOptions", words("mountopts")),
            new Lack("must be given as csi.storage.k8s.io/fstype", words("fs")));

    private static final Set<String> SNAPSHOT_KIND = words("type snapshot-type");
    private static final Set<String> LOCAL_SNAPSHOT = words("snap incluster local");
    private static final Set<String> HARMLESS_FOR_SNAPSHOTS = words("clusterid snapshotnameprefix snapsize");

    private ForeignParameters() {}

    /** The name of Stowage's parameter with the same meaning and the same values, or else the name as it is. */
    static String alias(String name) {
        return ALIASES.getOrDefault(plain(name), name);
    }

    static Verdict ofStorageClass(String name, String value) {
        String key = plain(name);
        String word = value.toLowerCase(Locale.ROOT);
        if (HARMLESS.contains(key)
                || key.startsWith("drbdoptions/")
                || HARMLESS_VALUES.getOrDefault(key, Set.of()).contains(word)) {
            return new Harmless();
        }
        if (SELECTORS.contains(key)) {
            return new Equal(
                    "poolSelector",
                    value.lines().map(line -> line.replace(':', '=')).collect(Collectors.joining(",")));
        }
        return switch (key) {
            case "encrypted", "encryption", "secure" ->
                new Equal("encrypted", OFF.contains(word) ? "false" : YES.contains(word) ? "true" : value);
            case "layerlist" -> word.contains("luks") ? new Equal("encrypted", "true") : new Harmless();
            case "replicazonesoftantiaffinity" -> ofStorageClass("replicasOnDifferent", "zone");
            default ->
                LACKS.stream()
                        .flatMap(lack -> judge(lack, key, word).stream())
                        .findFirst()
                        .orElseGet(() -> new Equal(alias(name), value));
        };
    }

    /** The only equal is {@code freeze}, with the value "true" or "false". */
    static Verdict ofSnapshotClass(String name, String value) {
        String key = plain(name);
        String word = value.toLowerCase(Locale.ROOT);
        if (SNAPSHOT_KIND.contains(key)) {
            return LOCAL_SNAPSHOT.contains(word)
                    ? new Harmless()
                    : new Refused("asks for more than a snapshot in the volume's pools: use a BackupPolicy");
        }
        if (name.equals("freeze") || FREEZING.names().contains(key)) {
            return ON.contains(word) || OFF.contains(word)
                    ? new Equal("freeze", Boolean.toString(ON.contains(word)))
                    : new Refused("must be true or false");
        }
        return HARMLESS_FOR_SNAPSHOTS.contains(key) ? new Harmless() : new Refused("is unknown");
    }

    private static Optional<Verdict> judge(Lack lack, String key, String word) {
        return lack.names().contains(key)
                ? Optional.of(OFF.contains(word) ? new Harmless() : new Refused(lack.why()))
                : Optional.empty();
    }

    private static String plain(String name) {
        String lowerCase = name.toLowerCase(Locale.ROOT);
        return VENDOR_PREFIXES.stream()
                .filter(lowerCase::startsWith)
                .map(prefix -> lowerCase.substring(prefix.length()))
                .findFirst()
                .orElse(lowerCase);
    }

    private static Set<String> words(String text) {
        return Set.of(text.strip().split("\\s+", -1));
    }
}
