// Compile TURNS FILE...: has javac compile the files. A listener calls audit(), for TURNS at each step.

import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

public class Compile {
    static int sum = 1;

    static void audit(long turns) {
        for (long i = 0; i < turns; i++) sum = sum * 31 + (sum >> 7);
    }

    public static void main(String[] words) {
        long turns = Long.parseLong(words[0]);
        var compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, null)
                .getJavaFileObjects(Arrays.copyOfRange(words, 1, words.length));
        var options = List.of("-proc:none", "-d", "gate/compiled");
        var task = (JavacTask) compiler.getTask(null, null, null, options, null, files);
        task.addTaskListener(new TaskListener() {
            @Override
            public void finished(TaskEvent event) {
                audit(turns);
            }
        });
        System.exit(task.call() ? 0 : 1);
    }
}
