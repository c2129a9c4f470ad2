# The viewer's modules become one script, in this order, without their imports and comments. Those
# for source lines and for time become another, which only a graph that has either gets.

VIEWER := $(addprefix lib/flame/viewer/,digits.js tree.js wakers.js profile.js merge.js views.js \
	address.js numbered_url.js state.js search.js scene.js sums.js names.js colours.js dom.js \
	layout.js graph.js table.js panel.js commands.js explorer.js input.js main.js)
VIEWER_ROWS := $(addprefix lib/flame/viewer/,rows.js lines.js timeline.js axis.js heat.js strip.js \
	strip_input.js lanes.js lane_marks.js)
VIEWER_TEXTS := $(addprefix $(BUILD)/generated/,viewer.js viewer_rows.js viewer.css viewer_rows.css)

$(BUILD)/generated/viewer.js: $(VIEWER)
$(BUILD)/generated/viewer_rows.js: $(VIEWER_ROWS)
$(BUILD)/generated/viewer.css: lib/flame/viewer/viewer.css
$(BUILD)/generated/viewer_rows.css: lib/flame/viewer/lines.css lib/flame/viewer/time.css

# Spaces go only from lines that can hold no string or regular expression.
$(BUILD)/generated/%.js: SQUEEZE := -e '/["`/]/!s/ *\([=(){},:?&|<*]\) */\1/g'
$(VIEWER_TEXTS):
	@mkdir -p $(@D)
	sed -e '/^import .*;$$/d' -e 's/^export //' -e 's/^ *//' -e '\|^/\*.*\*/$$|d' \
		-e '\|^/\*|,\|\*/$$|d' -e '\|^//|d' -e '/^$$/d' $(SQUEEZE) $^ | \
		sed -z -e 's|/\*\* @type {[^}]*} \*/ ||g' -e 's/\([{(,;]\)\n/\1/g' > $@

$(BUILD)/lib/flame/svg.o: $(VIEWER_TEXTS)
$(BUILD)/lib/flame/svg.o: PROJECT_FLAGS += -DGENERATED='"$(BUILD)/generated"'
