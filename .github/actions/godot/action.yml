name: Godot
description: Downloads an official Godot editor, and sets GODOT_BIN for the steps that follow.
inputs:
  version:
    description: A stable release, such as 4.6.3.
    default: 4.6.3
  templates:
    description: Whether to put the export templates for Linux beside the editor, where the tests look for them.
    default: "false"
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ runner.temp }}
      env:
        RELEASE: ${{ inputs.version }}-stable
        TEMPLATES: ${{ inputs.templates }}
      run: |
        download() {
          curl --fail --silent --show-error --location --retry 3 --output download.zip \
            "https://github.com/godotengine/godot/releases/download/$RELEASE/Godot_v${RELEASE}_$1"
        }
        case $RUNNER_OS in
          Linux) build=linux.x86_64 program=Godot_v${RELEASE}_$build ;;
          Windows) build=win64.exe program=Godot_v${RELEASE}_$build ;;
          macOS) build=macos.universal program=Godot.app/Contents/MacOS/Godot ;;
        esac
        download "$build.zip"
        unzip -q download.zip
        if [[ $TEMPLATES == true ]]; then
          download export_templates.tpz
          for mode in debug release; do
            unzip -p download.zip "templates/linux_$mode.x86_64" >"$program-template-$mode"
            chmod +x "$program-template-$mode"
          done
        fi
        echo "GODOT_BIN=$RUNNER_TEMP/$program" >>"$GITHUB_ENV"
