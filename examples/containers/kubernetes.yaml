# An init container brings the recorder, so the program's image stays as it is. A second container keeps the
# profiles within reach after the program has ended:
#   kubectl exec app -c report -- soprof-report
# `soprof` is the image of the Dockerfile beside this file; push it to your registry.
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  restartPolicy: Never
  volumes:
    - { name: recorder, emptyDir: {} }
    - { name: profiles, emptyDir: {} }
  initContainers:
    - name: recorder
      image: soprof
      command: [cp, /usr/local/lib/libsoprof.so, /soprof/]
      volumeMounts:
        - { name: recorder, mountPath: /soprof }
  containers:
    - name: app
      image: your-image
      env:
        - { name: LD_AUDIT, value: /soprof/libsoprof.so }
        - { name: SOPROF_OUTPUT, value: /profiles }
      volumeMounts:
        - { name: recorder, mountPath: /soprof, readOnly: true }
        - { name: profiles, mountPath: /profiles }
    - name: report
      image: soprof
      command: [sleep, infinity]
      env:
        - { name: SOPROF_OUTPUT, value: /profiles }
      volumeMounts:
        - { name: profiles, mountPath: /profiles }
