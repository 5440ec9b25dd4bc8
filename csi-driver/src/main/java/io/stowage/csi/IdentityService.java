package io.stowage.csi;

import com.google.protobuf.BoolValue;
import io.grpc.stub.StreamObserver;
import io.stowage.csi.v1.GetPluginCapabilitiesRequest;
import io.stowage.csi.v1.GetPluginCapabilitiesResponse;
import io.stowage.csi.v1.GetPluginInfoRequest;
import io.stowage.csi.v1.GetPluginInfoResponse;
import io.stowage.csi.v1.IdentityGrpc;
import io.stowage.csi.v1.PluginCapability;
import io.stowage.csi.v1.ProbeRequest;
import io.stowage.csi.v1.ProbeResponse;
import java.util.function.BooleanSupplier;

/** The CSI identity service. It answers the same on the controller and on the nodes, but for the topology. */
public final class IdentityService extends IdentityGrpc.IdentityImplBase {
    public static final String DRIVER_NAME = "csi.stowage.io";

    private final String version;
    private final BooleanSupplier hasTopology;

    public IdentityService(String version, BooleanSupplier hasTopology) {
        this.version = version;
        this.hasTopology = hasTopology;
    }

    @Override
    public void getPluginInfo(GetPluginInfoRequest request, StreamObserver<GetPluginInfoResponse> observer) {
        Calls.reply(
                observer,
                GetPluginInfoResponse.newBuilder()
                        .setName(DRIVER_NAME)
                        .setVendorVersion(version)
                        .build());
    }

    @Override
    public void getPluginCapabilities(
            GetPluginCapabilitiesRequest request, StreamObserver<GetPluginCapabilitiesResponse> observer) {
        Calls.answer("list the capabilities", observer, this::capabilities);
    }

    private GetPluginCapabilitiesResponse capabilities() {
        var response = GetPluginCapabilitiesResponse.newBuilder();
        response.addCapabilitiesBuilder().getServiceBuilder().setType(PluginCapability.Service.Type.CONTROLLER_SERVICE);
        response.addCapabilitiesBuilder()
                .getServiceBuilder()
                .setType(PluginCapability.Service.Type.GROUP_CONTROLLER_SERVICE);
        response.addCapabilitiesBuilder()
                .getServiceBuilder()
                .setType(PluginCapability.Service.Type.SNAPSHOT_METADATA_SERVICE);
        if (hasTopology.getAsBoolean()) {
            response.addCapabilitiesBuilder()
                    .getServiceBuilder()
                    .setType(PluginCapability.Service.Type.VOLUME_ACCESSIBILITY_CONSTRAINTS);
        }
        response.addCapabilitiesBuilder()
                .getVolumeExpansionBuilder()
                .setType(PluginCapability.VolumeExpansion.Type.ONLINE);
        return response.build();
    }

    /** Asks neither the API server nor the agent: restarting the driver would bring neither back. */
    @Override
    public void probe(ProbeRequest request, StreamObserver<ProbeResponse> observer) {
        Calls.reply(
                observer,
                ProbeResponse.newBuilder().setReady(BoolValue.of(true)).build());
    }
}
