apiVersion: apps/v1
kind: Deployment
metadata: {name: every-role}
spec:
  template:
    spec:
      # A Service's variables could be mistaken for `RUMORLINE_*` settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: rumorline
          image: rumorline:cpu
          envFrom:
            - configMapRef: {name: rumorline}
            - secretRef: {name: rumorline-storage}
            - secretRef: {name: rumorline-kafka, optional: true}
          ports: [{name: metrics, containerPort: 9464}]
          startupProbe: {httpGet: {path: /healthz, port: metrics}, failureThreshold: 30}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 12}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: cache, mountPath: /cache}
            - {name: state, mountPath: /data}
      # State is restored from Kafka and models are in storage, so a pod has nothing to keep.
      volumes:
        - {name: state, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
        - {name: cache, emptyDir: {}}
