// Where the vehicle was: all of its way, the part that the panes show, and its place at the pointer and the cursors.
import { computed, inject, onMounted, onScopeDispose, ref, shallowRef, watch, watchEffect } from "vue";
import { Tool, useStyles } from "./controls.js";
import SearchList from "./search-list.js";

const TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
const CREDIT =
  '© <a href="https://www.openstreetmap.org/copyright" target="_blank" rel="noopener">OpenStreetMap</a> contributors';
const NEAR = 20; // Pixels by which a click may miss the track.

/** The stretches between gaps. One that crosses the date line goes on beyond it. */
function stretchesOf({ north, east }, around) {
  const stretches = [[]];
  north.forEach((latitude, at) =>
    Number.isNaN(latitude) ? stretches.push([]) : stretches.at(-1).push([latitude, near(east[at], around)]),
  );
  return stretches.filter((points) => points.length);
}

const near = (longitude, around) => longitude - 360 * Math.round((longitude - around) / 360);

const Angle = {
  components: { SearchList, Tool },
  props: { name: String, value: String },
  emits: ["pick"],
  template: `
    <div class="signals-menu-row"><span class="angle-name">{{ name }}</span>
      <tool class="angle grow" :label="value ?? 'Choose'" :aria-label="name" icon-right="expand_more">
        <q-menu ref="menu" :transition-duration="0" class="recording-menu">
          <search-list label="Find degrees" autofocus :items="items" :words="(text) => text"
            :is-picked="(text) => text === value"
            @pick="(text) => ($refs.menu.hide(), $emit('pick', text))" v-slot="{ item }"><span
            class="ellipsis">{{ item }}</span></search-list>
        </q-menu>
      </tool>
    </div>`,
  setup() {
    const { got, layout } = inject("store");
    return {
      items: computed(() => [
        ...new Set([
          ...(got.channels?.rows.map(([signal]) => signal) ?? []),
          ...layout.entries().map((one) => one.text),
        ]),
      ]),
    };
  },
};

export default {
  components: { Angle, Tool },
  template: `
    <section class="track">
      <header>
        <span class="heading grow">Position</span>
        <tool class="quiet" icon="o_public" :aria-pressed="hasTiles"
          tip="Show a map. This tells openstreetmap.org where the recording was made" @click="view.tiles = !hasTiles" />
        <tool class="quiet" icon="o_fit_screen" tip="Show all of the track" @click="fit" />
        <tool class="quiet" icon="tune" tip="Choose latitude and longitude" :aria-pressed="isChoosing"
          @click="isChoosing = !isChoosing" />
      </header>
      <template v-if="isChoosing || advice">
        <angle v-for="(name, side) in ['Latitude', 'Longitude']" :name="name" :value="angles[side]"
          @pick="choose(side, $event)" />
      </template>
      <p v-if="advice" class="muted">{{ advice }}</p>
      <div ref="host" class="map grow" :class="{ tiled: hasTiles, unused: advice }" :data-place="place"></div>
    </section>`,
  setup() {
    const { view, got, ui, zoom, answers, token, overlayColor } = inject("store");
    const [host, made, isChoosing, picked] = [ref(), shallowRef(), ref(false), ref([])];
    const hasTiles = computed(() => view.tiles && impulse.mayLoadTiles);
    const angles = computed(() =>
      [0, 1].map((side) => picked.value[side] ?? view.position?.[side] ?? got.loaded?.position[side]),
    );
    const whole = computed(() => answers.tracks().whole);
    const around = computed(() => whole.value?.[0].east.find(Number.isFinite) ?? 0);
    const advice = computed(() => {
      if (got.loaded && !got.loaded.position.length) return "No channels have the usual names. Choose them.";
      return whole.value && !whole.value[0].north.some(Number.isFinite)
        ? "These two give no position in degrees in this recording."
        : null;
    });

    function choose(side, text) {
      picked.value[side] = text;
      if (angles.value.every(Boolean)) [view.position, picked.value] = [angles.value, []];
    }

    function fit() {
      const points = whole.value?.flatMap((track) => stretchesOf(track, around.value).flat()) ?? [];
      if (made.value && points.length)
        made.value.map.invalidateSize().fitBounds(points, { padding: [14, 14], maxZoom: 19, animate: false });
    }

    /** A click near the track puts a cursor there. Where it passes twice, the range that is shown comes first. */
    function click({ containerPoint, originalEvent }) {
      for (const [{ seconds, north, east }] of [answers.tracks().shown, whole.value].filter(Boolean)) {
        const away = north.map((latitude, at) =>
          Number.isNaN(latitude)
            ? Infinity
            : made.value.map
                .latLngToContainerPoint([latitude, near(east[at], around.value)])
                .distanceTo(containerPoint),
        );
        const least = Math.min(...away);
        if (least > NEAR) continue;
        ui.cursor = originalEvent.shiftKey ? "b" : "a";
        return zoom.reveal((view[ui.cursor] = Number(seconds[away.indexOf(least)].toFixed(6))));
      }
    }

    function drawTracks() {
      const { L, lines } = made.value;
      const { shown } = answers.tracks();
      const add = (track, layer, style) =>
        L.polyline(stretchesOf(track, around.value), {
          color: layer ? overlayColor(layer) : token("accent"),
          interactive: false,
          ...style,
        })
          .addTo(lines)
          .bringToBack();
      lines.clearLayers();
      shown?.forEach((track, layer) => add(track, layer, { weight: 3 }));
      whole.value?.forEach((track, layer) => add(track, layer, { weight: 2, opacity: shown ? 0.35 : 1 }));
    }

    function placesAt(cursor) {
      const time = cursor === "pointer" ? ui.pointer : view[cursor];
      const places =
        time === null ? [] : (answers.readings(cursor) ?? []).map(({ place }, layer) => ({ place, layer }));
      return places.filter(({ place }) => place?.[0] != null);
    }

    function drawMarkers() {
      const { L, markers } = made.value;
      markers.clearLayers();
      for (const cursor of ["a", "b", "pointer"]) {
        for (const { place, layer } of placesAt(cursor).reverse()) {
          const at = [place[0], near(place[1], around.value)];
          const look = {
            radius: 5,
            weight: 2,
            color: token("surface"),
            fillColor: layer ? overlayColor(layer) : token("ink"),
            fillOpacity: 1,
          };
          const icon = L.divIcon({ className: `flag ${cursor}`, html: cursor.toUpperCase(), iconSize: [16, 16] });
          (layer || cursor === "pointer"
            ? L.circleMarker(at, { ...look, interactive: false })
            : L.marker(at, { icon, interactive: false, keyboard: false })
          ).addTo(markers);
        }
      }
    }

    let fitted = null;
    const observer = new ResizeObserver(fit);
    onMounted(async () => {
      const [{ leaflet: L }] = await Promise.all([
        import("nicegui-leaflet"),
        useStyles("nicegui-leaflet/leaflet/leaflet.css"),
      ]);
      if (!host.value) return;
      const map = L.map(host.value, {
        zoomControl: false,
        boxZoom: false,
        zoomSnap: 0.25,
        maxZoom: 22,
        zoomAnimation: false,
      })
        .setView([0, 0], 1)
        .on("click", click);
      map.attributionControl.setPrefix(false);
      L.control.scale({ imperial: false, maxWidth: 70 }).addTo(map);
      const tiles = L.tileLayer(TILES, {
        attribution: CREDIT,
        maxNativeZoom: 19,
        maxZoom: 22,
        referrerPolicy: "origin",
      });
      made.value = { L, map, tiles, lines: L.layerGroup().addTo(map), markers: L.layerGroup().addTo(map) };
      observer.observe(host.value);
    });
    onScopeDispose(() => (observer.disconnect(), made.value?.map.remove()));
    watchEffect(() => made.value && drawTracks());
    watchEffect(() => made.value && drawMarkers());
    watch(
      () =>
        made.value &&
        whole.value &&
        JSON.stringify([got.loaded.asked.recordings.map(([id]) => id), got.loaded.position]),
      (shown) => {
        if (shown && shown !== fitted) fit();
        fitted = shown || fitted;
      },
    );
    watch([hasTiles, made], () => made.value?.map[hasTiles.value ? "addLayer" : "removeLayer"](made.value.tiles));
    return {
      view,
      host,
      hasTiles,
      isChoosing,
      angles,
      advice,
      choose,
      fit,
      place: computed(() => placesAt("a")[0]?.place.join()),
    };
  },
};
